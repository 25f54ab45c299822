//! `pipe`: each partition goes through a child process of its own, as lines.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, ErrorKind::BrokenPipe, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::whole::by_partition;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::pull::Batches;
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
        lines.pull(index, task, |lines| {
            let (child, name) = spawn.lock()()?;
            converse(Running(child), &name, lines, task.job, out)
        })
    })
}

/// How much is written or read at once: what a pipe holds on Linux.
const BLOCK: usize = 64 << 10;

/// What the threads at a child's two pipes tell its task, which alone may run the loops.
enum Event {
    WantsInput,
    /// Whole lines.
    Output(Vec<u8>),
    Failed(io::Error),
}

fn converse(
    child: Running,
    name: &str,
    lines: &mut Batches<'_, String>,
    job: &Job,
    out: &mut Feed<'_, String>,
) -> Result<()> {
    let failed = |cause: io::Error| {
        Error::caused_by(ErrorKind::Io, format_args!("the command {name}: its pipe failed"), cause)
    };
    let ((to_writer, blocks), (report, events)) = (mpsc::channel(), mpsc::sync_channel(1));
    // In this order a failure ends the child before its input, which it would take to be complete.
    let (mut to_writer, mut child) = (Some(to_writer), child);
    let (input, output) = child.0.stdin.take().zip(child.0.stdout.take()).expect("both are piped");
    attend(report.clone(), move |report| write_blocks(input, &blocks, report)).map_err(failed)?;
    attend(report, move |report| read_lines(output, report)).map_err(failed)?;
    loop {
        job.check()?;
        match events.recv_timeout(Duration::from_millis(50)) {
            Ok(Event::WantsInput) => match next_block(lines)? {
                block if block.is_empty() => to_writer = None,
                block => _ = to_writer.as_ref().map(|to_writer| to_writer.send(block)),
            },
            Ok(Event::Output(block)) => {
                let text =
                    str::from_utf8(&block).map_err(|cause| failed(io::Error::other(cause)))?;
                text.lines().for_each(|line| out.put(line.to_owned()));
                out.check()?;
            }
            Ok(Event::Failed(cause)) => return Err(failed(cause)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let status = child.0.wait().map_err(failed)?;
    if !status.success() {
        let message = format_args!("the command {name}: it failed with {status}");
        return Err(Error::new(ErrorKind::Io, message));
    }
    // How much the child took is a matter of timing, and whether the job fails must not be.
    while lines()?.is_some() {}
    Ok(())
}

fn next_block(lines: &mut Batches<'_, String>) -> Result<Vec<u8>> {
    let mut block = Vec::new();
    while block.len() < BLOCK
        && let Some(lines) = lines()?
    {
        lines.iter().for_each(|line| block.extend_from_slice(line.as_bytes()));
    }
    Ok(block)
}

/// The thread is not waited for, since a child's own children may keep its pipe open.
fn attend(
    report: SyncSender<Event>,
    work: impl FnOnce(&SyncSender<Event>) -> io::Result<()> + Send + 'static,
) -> io::Result<()> {
    let attend = move || _ = work(&report).map_err(|cause| report.send(Event::Failed(cause)));
    thread::Builder::new().name("rdd-pipe".to_owned()).spawn(attend).map(drop)
}

fn write_blocks(
    mut input: ChildStdin,
    blocks: &Receiver<Vec<u8>>,
    report: &SyncSender<Event>,
) -> io::Result<()> {
    while report.send(Event::WantsInput).is_ok()
        && let Ok(block) = blocks.recv()
    {
        match input.write_all(&block) {
            // A child such as `head` may stop reading. Its exit status says whether it failed.
            Err(cause) if cause.kind() == BrokenPipe => break,
            outcome => outcome?,
        }
    }
    Ok(())
}

fn read_lines(output: ChildStdout, report: &SyncSender<Event>) -> io::Result<()> {
    let mut output = BufReader::with_capacity(BLOCK, output);
    loop {
        let mut block = Vec::new();
        output.read_until(b'\n', &mut block)?;
        let whole = memchr::memrchr(b'\n', output.buffer()).map_or(0, |last| last + 1);
        block.extend_from_slice(&output.buffer()[..whole]);
        output.consume(whole);
        if block.is_empty() || report.send(Event::Output(block)).is_err() {
            return Ok(());
        }
    }
}
