//! Text that users give: reading it, and finding secrets in it.

pub(crate) mod input;
pub(crate) mod patterns;
pub(crate) mod secrets;
