//! Other programs: running one to its end, and asking whether one has ended.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Runs `command` to its end. A thread of its own writes `input`, because the program may write
/// while it reads, or end without reading everything.
pub(super) fn output(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}

/// Runs the program `name` to its end, with `input` on its standard input.
pub(crate) fn run(name: &str, arguments: &[&str], input: &[u8]) -> io::Result<Output> {
    output(Command::new(name).args(arguments), input)
}

/// Runs the program `name` in `directory`, and returns its standard output if it succeeds. A
/// program that takes longer than `limit` is killed, and counts as failed.
pub(crate) fn run_within(
    limit: Duration,
    name: &str,
    arguments: &[String],
    directory: &Path,
    input: Vec<u8>,
) -> io::Result<Option<Vec<u8>>> {
    let mut command = Command::new(name);
    command.args(arguments).current_dir(directory);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        // A program that ends early is judged by its exit status, and not by a broken pipe.
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(&input);
        }
        let mut reply = Vec::new();
        if let Some(mut stdout) = stdout {
            let _ = stdout.read_to_end(&mut reply);
        }
        sender.send(reply)
    });
    let reply = receiver.recv_timeout(limit).ok();
    if reply.is_none() {
        let _ = child.kill();
    }
    Ok(if child.wait()?.success() { reply } else { None })
}

/// The id of this process.
pub(crate) fn own_id() -> u32 {
    std::process::id()
}

/// The system's folder for this user's temporary files.
pub(crate) fn temporary_folder() -> PathBuf {
    std::env::temp_dir()
}

/// A file that holds `bytes` for another program to read. It is deleted when dropped.
pub(crate) fn scratch_file(bytes: &[u8]) -> Result<NamedTempFile> {
    let write = || {
        let mut file = NamedTempFile::new()?;
        file.write_all(bytes)?;
        Ok(file)
    };
    write().map_err(Error::io(&temporary_folder()))
}

/// Whether no process has this id. A process that belongs to another user counts as running.
#[cfg(unix)]
pub(crate) fn has_ended(id: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    pid.is_none_or(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}
