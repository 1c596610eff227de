//! Readers for Blueprint's files: a plan that was kept by hand, and the pre-mortem.

pub mod legacy;
mod premortem;

pub use premortem::read_premortem;
