//! A plan as replay leaves it, and the digests that everyday reads use.

pub(crate) mod board;
pub(crate) mod elsewhere;
pub(crate) mod plan;
pub(crate) mod position;
pub(crate) mod spec;
pub(crate) mod summary;
pub(crate) mod work;

pub use self::board::{Board, Hindrance, WorkFigures};
pub use self::elsewhere::{Elsewhere, OtherWork};
pub use self::plan::*;
pub use self::position::*;
pub use self::spec::*;
pub use self::summary::*;
pub use self::work::*;
