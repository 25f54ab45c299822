"""What the comparison scripts share."""
