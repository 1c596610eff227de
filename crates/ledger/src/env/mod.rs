//! What planlog learns from its surroundings: the repository, git, settings and who is writing.

pub(crate) mod git;
pub(crate) mod identity;
pub(crate) mod program;
pub(crate) mod repo;
pub(crate) mod roots;
pub(crate) mod settings;
