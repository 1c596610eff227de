//! Linux and macOS.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus, Stdio};

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

/// A program on the `PATH`.
#[expect(clippy::unnecessary_wraps, reason = "it can fail on Windows")]
pub(crate) fn program(name: &str) -> io::Result<Command> {
    Ok(Command::new(name))
}

/// A command line, for `sh`.
pub(crate) fn shell(line: &str) -> io::Result<Command> {
    let mut command = program("sh")?;
    command.args(["-c", line]);
    Ok(command)
}

/// As [`shell`], with all output on the error stream, so that it keeps its order.
pub(crate) fn check(line: &str) -> io::Result<Command> {
    shell(&format!("exec 1>&2; {line}"))
}

/// A process and its descendants. They are killed when this value is dropped, and when this
/// program ends in any way.
pub(crate) struct Family {
    // Fields are dropped in this order, and the keeper finds descendants through a living parent.
    keeper: Option<Keeper>,
    leader: Child,
}

impl Family {
    pub(crate) fn start(mut command: Command) -> io::Result<Self> {
        let mut keeper = Keeper::start()?;
        command.process_group(0);
        let leader = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
        // A worker gets its prompt only after this, so it can spend nothing unwatched.
        keeper.tell(&leader.id().expect("it has not been waited for").to_string())?;
        Ok(Self { keeper: Some(keeper), leader })
    }

    /// The first process's standard streams, if they are pipes that have not been taken yet.
    pub(crate) fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let Child { stdin, stdout, stderr, .. } = &mut self.leader;
        Some((stdin.take()?, stdout.take()?, stderr.take()?))
    }

    /// Waits for the first process to exit, and then kills the rest.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.leader.wait().await?;
        drop(self.keeper.take());
        Ok(status)
    }
}

/// A shell that waits on a pipe from this program, and then kills a family. The system closes that
/// pipe even after `kill -9`, when this program can do nothing itself.
struct Keeper(process::Child);

impl Keeper {
    fn start() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("keeper.sh")]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it survives a signal to this program's whole group.
        Ok(Self(shell.process_group(0).spawn()?))
    }

    fn tell(&mut self, line: &str) -> io::Result<()> {
        let pipe = self.0.stdin.as_mut().expect("standard input is piped");
        pipe.write_all(format!("{line}\n").as_bytes())
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.0.wait();
    }
}
