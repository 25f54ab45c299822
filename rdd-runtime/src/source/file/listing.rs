//! From what the user wrote to a sorted list of files.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use super::options::ReadOptions;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::job::Job;
use crate::record::hash::hash;

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a path",
    label = "needs a file, a folder or a glob, or a list of them",
    note = "for an `impl AsRef<Path>`, pass `path.as_ref()`"
)]
pub trait Paths {
    fn add_to<'a>(&'a self, all: &mut Vec<&'a Path>);
}

macro_rules! paths {
    (one: $($one:ty),*; list: $([$($generics:tt)*] $list:ty),*) => {
        $(#[diagnostic::do_not_recommend]
        impl Paths for $one {
            fn add_to<'a>(&'a self, all: &mut Vec<&'a Path>) {
                all.push(Path::new(self.as_ref() as &OsStr));
            }
        })*
        $(#[diagnostic::do_not_recommend]
        impl<P: Paths, $($generics)*> Paths for $list {
            fn add_to<'a>(&'a self, all: &mut Vec<&'a Path>) {
                self.iter().for_each(|path| path.add_to(all));
            }
        })*
    };
}

paths!(one: str, String, Path, PathBuf, OsStr, OsString; list: [] [P], [] Vec<P>, [const N: usize] [P; N]);

#[diagnostic::do_not_recommend]
impl<P: Paths + ?Sized> Paths for &P {
    fn add_to<'a>(&'a self, all: &mut Vec<&'a Path>) {
        P::add_to(self, all);
    }
}

#[diagnostic::do_not_recommend]
impl<P: Paths + ToOwned + ?Sized> Paths for Cow<'_, P> {
    fn add_to<'a>(&'a self, all: &mut Vec<&'a Path>) {
        P::add_to(self, all);
    }
}

#[derive(Debug, Hash)]
pub(super) struct Listed {
    pub(super) path: PathBuf,
    pub(super) len: u64,
}

/// The files to read, which are the same on every host.
pub(super) fn list(job: &Job, paths: &dyn Paths, options: &ReadOptions) -> Result<Vec<Listed>> {
    let (mut given, mut files) = (Vec::new(), Vec::new());
    paths.add_to(&mut given);
    if given.is_empty() {
        return Err(Error::argument("the list of paths to read is empty"));
    }
    for path in given {
        let before = files.len();
        match fs::metadata(path) {
            Ok(found) => add(path, &found, &mut Vec::new(), &mut files)?,
            Err(error) => match path.to_str().filter(|path| path.contains(['*', '?', '['])) {
                Some(pattern) if error.kind() == NotFound || cfg!(windows) => {
                    add_matches(pattern, &mut files)?
                }
                _ => return Err(Error::io("read", path, error)),
            },
        }
        if files.len() == before {
            let message = format_args!("found no files to read at {}", path.display());
            return Err(Error::new(ErrorKind::Io, message));
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    job.agree("the files that they read", || Ok(hash(&(&files, options))))?;
    Ok(files)
}

fn is_hidden(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes().first(), Some(b'_' | b'.'))
}

/// The names in `path` that come after those of `base`. A match has lost any leading `./`.
fn below<'p>(path: &'p Path, base: &str) -> impl Iterator<Item = &'p OsStr> + use<'p> {
    let is_name = |name: &&OsStr| *name != ".";
    path.iter().filter(is_name).skip(Path::new(base).iter().filter(is_name).count())
}

fn add_matches(pattern: &str, files: &mut Vec<Listed>) -> Result<()> {
    // The folder that a glob is in may have brackets in its own name.
    let whole = Path::new(pattern);
    let base = whole.ancestors().find(|above| above.is_dir()).and_then(Path::to_str).unwrap_or("");
    let matches = glob::glob(&(glob::Pattern::escape(base) + &pattern[base.len()..]))
        .map_err(|error| Error::argument(format_args!("{pattern:?} is not a glob: {error}")))?;
    // Below that, a hidden name is matched only by a part of the pattern that starts as it does.
    let spelled: Vec<_> = (below(whole, base).filter(|part| is_hidden(part)))
        .filter_map(|part| glob::Pattern::new(part.to_str()?).ok())
        .collect();
    let is_wanted = |name: &OsStr| {
        !is_hidden(name) || spelled.iter().any(|part| part.matches_path(Path::new(name)))
    };
    let mut found = Vec::new();
    for path in matches {
        match path {
            Ok(path) if below(&path, base).all(is_wanted) => {
                add_path(&path, &mut Vec::new(), &mut found)?
            }
            Err(error) if below(error.path(), base).all(is_wanted) => {
                let folder = error.path().to_owned();
                return Err(Error::io("read", &folder, error.into()));
            }
            _ => {}
        }
    }
    // `**/*` matches a folder and also the files in it.
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found.dedup_by(|a, b| a.path == b.path);
    files.append(&mut found);
    Ok(())
}

fn add_path(path: &Path, above: &mut Vec<PathBuf>, files: &mut Vec<Listed>) -> Result<()> {
    add(path, &fs::metadata(path).map_err(|error| Error::io("read", path, error))?, above, files)
}

/// `above` holds the folders that are being listed, to catch a link back to one of them.
fn add(
    path: &Path,
    found: &Metadata,
    above: &mut Vec<PathBuf>,
    files: &mut Vec<Listed>,
) -> Result<()> {
    let failed = |error| Error::io("read", path, error);
    if !found.is_dir() {
        // A pipe has no length, and is read to its end by one task.
        let len = if found.is_file() { found.len() } else { 0 };
        files.push(Listed { path: path.to_owned(), len });
        return Ok(());
    }
    let real = path.canonicalize().map_err(failed)?;
    if above.contains(&real) {
        return Err(failed(std::io::Error::other("it links to a folder that it is in")));
    }
    above.push(real);
    for entry in fs::read_dir(path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        if !is_hidden(&entry.file_name()) {
            add_path(&entry.path(), above, files)?;
        }
    }
    above.pop();
    Ok(())
}
