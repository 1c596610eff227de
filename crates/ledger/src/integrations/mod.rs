//! Where planlog meets other tools: an agent's host, a vault and Empirica.

mod conversation;
mod empirica;
mod guard;
mod reminders;
mod vault;

pub(crate) use self::conversation::binding_path;
pub(crate) use self::guard::resolve;
pub(crate) use self::reminders::EditsOfOthers;
