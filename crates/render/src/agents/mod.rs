//! The text that tells an agent what to do.

mod brief;
mod prompt;

pub use brief::{Background, brief};
pub use prompt::{Material, prompt, reply_form};
