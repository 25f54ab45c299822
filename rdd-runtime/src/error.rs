//! The one error type of every job.

use std::any::Any;
use std::fmt::{self, Debug, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a job failed. The message names the cause, and the context stays usable.
///
/// Where one of your own functions returned the error, [`source`](std::error::Error::source)
/// gives it back.
#[derive(Clone)]
pub struct Error(Arc<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What sort of thing went wrong, for programs that handle some failures themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or a setting is not allowed.
    Argument,
    /// The data cannot be read, stored or summed as asked.
    Data,
    /// A file, a folder or a child process failed.
    Io,
    /// Something that must be held whole does not fit in the memory limit.
    Memory,
    /// One of your functions returned `Err`.
    Function,
    /// One of your functions panicked.
    Panic,
    /// A host was lost or refused, or the hosts disagree.
    Cluster,
    /// Ends a task early. A job never gives this.
    #[doc(hidden)]
    Stopped,
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Arc::new(Details { kind, message: message.to_string(), source: None }))
    }

    #[cold]
    pub(crate) fn caused_by(kind: ErrorKind, what: impl Display, cause: impl Into<Cause>) -> Self {
        let cause = cause.into();
        let message = format!("{what}: {cause}");
        Self(Arc::new(Details { kind, message, source: Some(cause.into()) }))
    }

    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(ErrorKind::Argument, message)
    }

    pub(crate) fn data(message: impl Display) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// Reads "cannot `verb` `path`: cause".
    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::caused_by(ErrorKind::Io, format_args!("cannot {verb} {}", path.display()), cause)
    }

    pub(crate) fn panic(payload: &(dyn Any + Send)) -> Self {
        if let Some(error) = payload.downcast_ref::<Self>() {
            return error.clone();
        }
        let message = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("(no message)");
        Self::new(ErrorKind::Panic, format_args!("panicked: {message}"))
    }

    /// Unwinds a task that is no longer needed: the job failed elsewhere, or has enough items.
    pub(crate) fn stopped() -> Self {
        Self::new(ErrorKind::Stopped, "stopped")
    }

    pub(crate) fn is_stop(&self) -> bool {
        self.kind() == ErrorKind::Stopped
    }

    /// Whether this is a panic whose message does not yet say where it happened.
    pub(crate) fn is_unlocated_panic(&self) -> bool {
        self.kind() == ErrorKind::Panic && self.0.message.starts_with("panicked")
    }

    /// Puts where it happened in front of the message.
    #[cold]
    pub(crate) fn at(self, place: impl Display) -> Self {
        let Details { kind, message, source } = &*self.0;
        let message = format!("{place}: {message}");
        Self(Arc::new(Details { kind: *kind, message, source: source.clone() }))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// The message itself, since this is what `main` and `unwrap` print.
impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Runs `work`, and gives a panic in it as an error.
pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(Error::panic(&*payload)))
}

/// The start of a value, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(80)];
    format!("{head:?}{}", if head.len() < text.len() { ".." } else { "" })
}
