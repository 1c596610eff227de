//! What to do next, and who does it with which prompt.

mod next;
mod roles;
mod steps;

pub use self::roles::{ReviewOption, review_choice, review_menu};
