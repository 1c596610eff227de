//! Who caused an event, and through which door.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::Invalid;

const MAX_NAME_BYTES: usize = 200;

/// `human:NAME` or `agent:NAME`. It is a statement by the writer, not a proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Human(SmolStr),
    Agent(SmolStr),
}

impl Actor {
    pub fn is_agent(&self) -> bool {
        matches!(self, Self::Agent(_))
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Human(name) => write!(f, "human:{name}"),
            Self::Agent(name) => write!(f, "agent:{name}"),
        }
    }
}

impl FromStr for Actor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let valid = |name: &str| {
            !name.trim().is_empty()
                && name.len() <= MAX_NAME_BYTES
                && !name.contains(char::is_control)
        };
        match text.split_once(':') {
            Some(("human", name)) if valid(name) => Ok(Self::Human(name.into())),
            Some(("agent", name)) if valid(name) => Ok(Self::Agent(name.into())),
            _ => Err(Invalid("an actor is human:NAME or agent:NAME".into())),
        }
    }
}

crate::serde_as_text!(Actor);

/// The interface through which an event was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Terminal,
    Mcp,
    Hook,
    Worker,
    Import,
}
