//! The two copies of every event: the redb [`Store`], and the journal in a plan's [`Folder`].
//!
//! This crate keeps bytes safe. It does not know what the bytes mean, or which events count.

mod backend;
mod database;
mod disk;
mod error;
mod folder;
mod lock;
mod paths;
mod rows;
mod salvage;
mod stamp;
mod store;
mod successor;
mod upgrade;

pub use disk::{AfterPowerCut, TEMPORARY, replace, replace_without_lock};
pub use error::{Damage, Error, NewerFormat, Result};
pub use folder::{Folder, MAX_DOCUMENT_BYTES};
pub use lock::is_waiting_for_lock;
pub use paths::{real_path, with_slashes};
pub use rows::{CacheSlot, EventRow, Memo, Place};
pub use stamp::Stamp;
pub use store::{Access, Store};
pub use upgrade::{FORMAT_1_SEGMENT, Format1Plan};
