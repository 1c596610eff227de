//! Other programs: running one to its end, and asking whether one has ended.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

/// The program may end without reading all of `input`, or write while it reads.
pub(crate) fn output(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}

/// Whether no process has this id. One that belongs to another user is still running.
#[cfg(unix)]
pub(crate) fn has_ended(id: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    pid.is_none_or(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
pub(crate) fn has_ended(_: u32) -> bool {
    false
}
