#!/bin/bash
# Runs test suites on three processes. Every process runs every test, in the same order.
# Usage: tests/cluster/suites.sh [SUITE..]
set -euo pipefail
cd "$(dirname "$0")/../.."

(($#)) || set -- spark operators
for suite in "$@"; do
  # Built once, before three cargos ask for it.
  cargo test --all-features --test "$suite" --no-run
  cargo run --quiet --all-features --bin rdd-local -- 3 \
    cargo test --quiet --all-features --test "$suite" -- --test-threads=1
done
