//! The journal format: the event envelope, ids, lines and the order of a chain.
//!
//! `FORMAT.md`, beside this crate, specifies the same things for other implementations. Of the
//! event types, only `forked`, `redaction` and `upgraded` mean anything here.

mod actor;
mod blob;
mod chain;
mod damaged_line;
mod entry;
mod hash;
mod order;
mod redaction;
mod segment;
mod timestamp;

pub use actor::{Actor, Channel};
pub use blob::Blob;
pub use chain::{Chain, Tip, ancestry, proven_ancestry};
pub use damaged_line::DamagedLine;
pub use entry::{Entry, Envelope, LineError, TooLarge, VERSION};
pub use hash::{BlobHash, EventId};
pub use redaction::Redaction;
pub use segment::{Segment, is_conflict_marker};
pub use timestamp::Timestamp;

/// How many hexadecimal digits a hash has when it is written in full.
const HASH_DIGITS: usize = 64;

/// Text that is not a valid value of some type. The message says what would be valid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Implements serde's traits through `Display` and `FromStr`, so that a stored value is checked
/// exactly as a value from the command line is.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::parse_text(deserializer)
            }
        }
    };
}

/// Deserializes a string and parses it without copying it first.
pub fn parse_text<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: std::str::FromStr<Err = Invalid>,
{
    struct Parser<T>(std::marker::PhantomData<T>);

    impl<T: std::str::FromStr<Err = Invalid>> serde::de::Visitor<'_> for Parser<T> {
        type Value = T;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(E::custom)
        }
    }

    deserializer.deserialize_str(Parser(std::marker::PhantomData))
}
