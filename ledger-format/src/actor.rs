//! Who caused an event, and through which interface.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::Invalid;

const MAX_NAME_BYTES: usize = 200;

/// Who caused an event, written as `human:NAME` or `agent:NAME`. The writer states the actor, and
/// nothing proves the statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    /// A person, by name.
    Human(SmolStr),
    /// A coding agent or another program, by name.
    Agent(SmolStr),
}

impl Actor {
    /// Whether the actor is a program rather than a person.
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
        match text.split_once(':') {
            Some(("human", name)) if is_valid_name(name) => Ok(Self::Human(name.into())),
            Some(("agent", name)) if is_valid_name(name) => Ok(Self::Agent(name.into())),
            _ => Err(Invalid("an actor is human:NAME or agent:NAME".into())),
        }
    }
}

fn is_valid_name(name: &str) -> bool {
    !name.trim().is_empty() && name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control)
}

crate::serde_as_text!(Actor);

/// The interface through which an event was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    /// The command line.
    Terminal,
    /// A tool call to the MCP server.
    Mcp,
    /// A hook that an agent's host ran.
    Hook,
    /// The reply of an agent process that planlog started.
    Worker,
    /// The conversion of a plan that was kept in another form.
    Import,
}
