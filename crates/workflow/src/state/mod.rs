//! A plan as replay leaves it, and the digests that everyday reads use.

mod board;
mod elsewhere;
mod gate;
mod pass;
mod plan;
mod position;
mod record;
mod roster;
mod spec;
mod summary;
mod work;

pub use self::board::*;
pub use self::elsewhere::*;
pub use self::gate::*;
pub use self::pass::*;
pub use self::plan::*;
pub use self::position::*;
pub use self::record::*;
pub use self::roster::*;
pub use self::spec::*;
pub use self::summary::*;
pub use self::work::*;
