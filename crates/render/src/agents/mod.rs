//! The text that tells an agent what to do.

mod background;
mod brief;
mod prompt;

pub use background::background;
pub use brief::{Sources, brief};
pub use prompt::{Material, prompt, reply_form, rules_on_open_findings};
