//! Catches the signals that ask the program to stop.
//!
//! On Unix, workers have their own process groups, so a terminal's signals reach only this program, which
//! must then end the workers itself.

use std::io;

use tokio::sync::mpsc::UnboundedSender;

/// Sends a message when each kind of signal first comes. This must be called inside a runtime.
pub(crate) fn forward(sender: &UnboundedSender<()>) -> io::Result<()> {
    #[cfg(unix)]
    let streams = {
        use tokio::signal::unix::{SignalKind, signal};
        [
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
            signal(SignalKind::quit())?,
        ]
    };
    #[cfg(windows)]
    let streams = [tokio::signal::windows::ctrl_c()?];
    for mut stream in streams {
        let sender = sender.clone();
        tokio::spawn(async move {
            if stream.recv().await.is_some() {
                let _ = sender.send(());
            }
        });
    }
    Ok(())
}
