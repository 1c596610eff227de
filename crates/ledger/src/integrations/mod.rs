//! Where planlog meets other tools: an agent's host, a vault and Empirica.

pub(crate) mod empirica;
pub(crate) mod guard;
pub(crate) mod vault;
