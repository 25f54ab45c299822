//! Pairs a struct's fields with a file's columns.

use std::path::Path;

use super::wanted::Wanted;

/// The column for each field that has one, by the strictest of three likenesses that finds any.
pub(super) fn columns_of(fields: &[&str], names: &[&str]) -> Result<Vec<Option<usize>>, String> {
    let mut columns = vec![None; fields.len()];
    let mut is_free = vec![true; names.len()];
    for form in [str::to_owned, in_snake_case, loosely] {
        let forms: Vec<String> = names.iter().map(|name| form(name)).collect();
        for (field, column) in fields.iter().zip(&mut columns).filter(|(_, at)| at.is_none()) {
            let wanted = form(field);
            let mut found = (0..names.len()).filter(|&at| is_free[at] && forms[at] == wanted);
            *column = found.next();
            if let Some((first, second)) = column.zip(found.next()) {
                let (first, second) = (first + 1, second + 1);
                let both = format!("columns {first} and {second} are both named `{field}`");
                return Err(format!("{both}: rename one"));
            }
        }
        columns.iter().flatten().for_each(|&at| is_free[at] = false);
    }
    Ok(columns)
}

fn in_snake_case(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-', '\u{A0}'], "_")
}

/// Only the letters and digits, so that `UnitPrice` and `Unit price ($)` are `unit_price`.
pub(super) fn loosely(name: &str) -> String {
    let kept: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
    if kept.is_empty() { name.trim().to_owned() } else { kept.to_lowercase() }
}

/// Refuses a field whose values are in folder names, since as an `Option` it would read as `None`.
pub(super) fn check_folders(path: &Path, wanted: Wanted, names: &[String]) -> Result<(), String> {
    let Wanted::Struct(fields) = wanted else { return Ok(()) };
    for folder in path.parent().into_iter().flatten().filter_map(|folder| folder.to_str()) {
        let Some((key, _)) = folder.split_once('=') else { continue };
        let is_key = |name: &str| loosely(name) == loosely(key);
        if fields.iter().any(|field| is_key(field)) && !names.iter().any(|name| is_key(name)) {
            return Err(format!(
                "`{key}` is in the folder name `{folder}`, which does not become a column: take it \
                 out of the record type, and read each folder by itself"
            ));
        }
    }
    Ok(())
}
