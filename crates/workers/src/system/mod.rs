//! What differs between operating systems: how a program is found, which shell runs a command
//! line, and how a process is ended together with all that it started.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::{Family, check, program, shell};
#[cfg(windows)]
pub(crate) use windows::{Family, check, program, shell};
