//! What to do next, and who does it with which prompt.

pub(crate) mod next;
pub(crate) mod roles;

pub use self::next::*;
pub use self::roles::{ReviewOption, review_choice, review_menu};
