//! Windows.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

/// A program on the `PATH`. `Command` alone would find an `.exe`, but not the `.cmd` launcher that
/// npm installs.
pub(crate) fn program(name: &str) -> io::Result<Command> {
    let path = which::which(name).map_err(|_| {
        io::Error::new(io::ErrorKind::NotFound, format!("{name} is not on the PATH"))
    })?;
    let mut command = Command::new(path);
    // Otherwise a launcher would prefer a `node` in the repository to the one on the `PATH`.
    command.env("NoDefaultCurrentDirectoryInExePath", "1");
    Ok(command)
}

/// A command line, for `cmd`.
pub(crate) fn shell(line: &str) -> io::Result<Command> {
    let line = line.trim();
    if line.contains('\n') {
        let why = "cmd would run only the first of its lines; join them with &&";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
    }
    let mut command = Command::new("cmd");
    // With /S, cmd takes off the outer quotes and leaves the rest alone. It does not understand
    // the escapes that `arg` would add.
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    Ok(command)
}

/// As [`shell`]. cmd cannot redirect a whole line without changing how it reads the line.
pub(crate) fn check(line: &str) -> io::Result<Command> {
    shell(line)
}

/// A process and its descendants, in a job object. Windows kills them when the job's handle is
/// closed: when this value is dropped, and when this program ends in any way.
pub(crate) struct Family(Box<dyn ChildWrapper>);

impl Family {
    pub(crate) fn start(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(tokio::process::Command::from(command));
        Ok(Self(command.wrap(KillOnDrop).wrap(JobObject).spawn()?))
    }

    /// The first process's standard streams, if they are pipes that have not been taken yet.
    pub(crate) fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((self.0.stdin().take()?, self.0.stdout().take()?, self.0.stderr().take()?))
    }

    /// Waits for the first process to exit, and then kills the rest.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        // The wrapper's own `wait` would wait for every process in the job.
        let status = self.0.inner_mut().wait().await?;
        self.0.start_kill()?;
        Ok(status)
    }
}
