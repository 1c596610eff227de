//! Where planlog meets other tools: an agent's host, a vault and Empirica.

mod empirica;
mod guard;
mod reminders;
mod vault;

pub(crate) use self::guard::{binding_path, resolve};
pub(crate) use self::reminders::EditsOfOthers;
