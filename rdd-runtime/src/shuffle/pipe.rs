//! `pipe`: each partition goes through a child process of its own, as lines.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind::BrokenPipe, Write};
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;

use super::whole::by_partition;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::record::heap_of;

#[diagnostic::on_unimplemented(
    message = "`pipe` takes a `std::process::Command` or a list of words, not `{Self}`",
    label = "never runs a shell",
    note = "write the words apart, as in `pipe([\"grep\", \"-v\", \"x\"])`"
)]
pub trait IntoCommand<'a> {
    fn into_command(self) -> Result<Spawn<'a>>;
}

/// Starts the command with its input and output piped.
type Spawn<'a> = Box<dyn FnMut() -> Result<(Child, String)> + Send + 'a>;

fn spawn(command: &mut Command) -> Result<(Child, String)> {
    let name = format!("`{}`", command.get_program().display());
    match command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
        Ok(child) => Ok((child, name)),
        Err(cause) => {
            Err(Error::caused_by(ErrorKind::Io, format_args!("cannot start {name}"), cause))
        }
    }
}

fn of_words<'a>(words: &[impl AsRef<OsStr>]) -> Result<Spawn<'a>> {
    let (program, arguments) =
        words.split_first().ok_or_else(|| Error::argument("`pipe` got no command"))?;
    let mut command = Command::new(program);
    command.args(arguments);
    command.into_command()
}

macro_rules! into_command {
    ($([$($generics:tt)*] $type:ty = |$this:pat_param| $spawn:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> IntoCommand<'a> for $type {
            fn into_command(self) -> Result<Spawn<'a>> {
                let $this = self;
                $spawn
            }
        }
    )*};
}

into_command! {
    [] Command = |mut command| Ok(Box::new(move || spawn(&mut command)));
    ['c: 'a] &'c mut Command = |command| Ok(Box::new(move || spawn(command)));
    [S: AsRef<OsStr>, const N: usize] [S; N] = |words| of_words(&words);
    [S: AsRef<OsStr>, const N: usize] &[S; N] = |words| of_words(words);
    [S: AsRef<OsStr>] Vec<S> = |words| of_words(&words);
    [S: AsRef<OsStr>] &Vec<S> = |words| of_words(words);
    [S: AsRef<OsStr>] &[S] = |words| of_words(words);
}

/// A child that is ended and reaped however its task ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if the child is already gone.
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn pipe<'a>(
    _: &Job,
    boundary: &Boundary,
    lines: Flow<'a, String>,
    command: impl IntoCommand<'a>,
) -> Result<Flow<'a, String>> {
    let (lines, spawn) = (lines.weighed(heap_of), Mutex::new(command.into_command()?));
    by_partition(&boundary.output, move |index, task, out| {
        let (lines, _held) = lines.hold(index, task)?;
        let (child, name) = spawn.lock()()?;
        run_child(child, &lines, out).map_err(|error| error.at(format_args!("the command {name}")))
    })
}

fn run_child(mut child: Child, lines: &[String], out: &mut Feed<'_, String>) -> Result<()> {
    let failed = |cause: io::Error| Error::caused_by(ErrorKind::Io, "its pipe failed", cause);
    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    std::thread::scope(|scope| {
        // Inside the scope, so that the child is gone before the writer is waited for.
        let mut child = Running(child);
        let writer = scope.spawn(|| {
            let mut input = BufWriter::new(input);
            let written = lines.iter().try_for_each(|line| input.write_all(line.as_bytes()));
            // A child such as `head` may stop reading. Its exit status says whether it failed.
            written
                .and_then(|()| input.flush())
                .or_else(|e| if e.kind() == BrokenPipe { Ok(()) } else { Err(e) })
        });
        for line in BufReader::new(output).lines() {
            out.put(line.map_err(failed)?);
            out.check()?;
        }
        let status = child.0.wait().map_err(failed)?;
        if !status.success() {
            return Err(Error::new(ErrorKind::Io, format_args!("it failed with {status}")));
        }
        writer.join().map_err(|payload| Error::panic(&*payload))?.map_err(failed)
    })
}
