//! Pairs a struct's fields with a file's columns.

/// The column for each field that has one. An exact name wins. Otherwise letter case and padding
/// do not count, and a space or a hyphen is an underscore.
pub(super) fn columns_of(fields: &[&str], names: &[&str]) -> Result<Vec<Option<usize>>, String> {
    let loose: Vec<String> = names.iter().map(|name| loosely(name)).collect();
    let column_of = |field: &&str| {
        let wanted = loosely(field);
        let mut found: Vec<usize> = (0..names.len()).filter(|&at| names[at] == *field).collect();
        if found.is_empty() {
            let is_free = |&at: &usize| !fields.contains(&names[at]);
            found = (0..names.len()).filter(|&at| loose[at] == wanted).filter(is_free).collect();
        }
        match found[..] {
            [first, second, ..] => Err(format!(
                "columns {} and {} are both named `{field}`: rename one",
                first + 1,
                second + 1
            )),
            _ => Ok(found.pop()),
        }
    };
    fields.iter().map(column_of).collect()
}

pub(super) fn loosely(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-', '\u{A0}'], "_")
}
