//! The ids of findings and decisions, and what decisions, notes and assessments say.

use std::fmt;
use std::str::FromStr;

use planlog_format::{EventId, Invalid};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::words::words;

/// A finding's or decision's lasting name, `EVENT/INDEX`. Labels such as `F4` can change in a
/// merge; this name cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId {
    /// The event that recorded the finding or decision.
    pub event: EventId,
    /// The place among that event's findings or decisions, from 0.
    pub index: usize,
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.event, self.index)
    }
}

impl FromStr for RecordId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let parse = || {
            let (event, index) = text.split_once('/')?;
            Some(Self { event: event.parse().ok()?, index: index.parse().ok()? })
        };
        parse().ok_or_else(|| Invalid(format!("`{text}` is not of the form EVENT/INDEX")))
    }
}

/// JSON gets the text form. A binary format, as the caches use, gets the shorter pair.
impl Serialize for RecordId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            (self.event, self.index).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for RecordId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            planlog_format::parse_text(deserializer)
        } else {
            Deserialize::deserialize(deserializer).map(|(event, index)| Self { event, index })
        }
    }
}

words! {
    /// What a note records.
    NoteKind { Insight = "insight", Mistake = "mistake", DeadEnd = "dead-end" }
}

words! {
    /// When a self-assessment is made.
    AssessmentPhase { Preflight = "preflight", Postflight = "postflight" }
}

words! {
    /// One of the thirteen things that a self-assessment rates.
    Vector {
        Engagement = "engagement",
        Know = "know",
        Do = "do",
        Context = "context",
        Clarity = "clarity",
        Coherence = "coherence",
        Signal = "signal",
        Density = "density",
        State = "state",
        Change = "change",
        Completion = "completion",
        Impact = "impact",
        Uncertainty = "uncertainty",
    }
}

impl Vector {
    /// What a rating of 1 means.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Engagement => "the task has your full attention",
            Self::Know => "you know the field and this code",
            Self::Do => "you have the skills and tools to do it",
            Self::Context => "you have all the background that you need",
            Self::Clarity => "the request is unambiguous",
            Self::Coherence => "what you know fits together",
            Self::Signal => "you can tell what matters from what does not",
            Self::Density => "there is a great deal to keep in mind at once",
            Self::State => "you know how the system stands now",
            Self::Change => "you can follow all that the work changes",
            Self::Completion => "the work is finished",
            Self::Impact => "you foresee its effects on the rest",
            Self::Uncertainty => "you are in doubt throughout",
        }
    }
}

/// A choice, why it was made, and what was turned down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// What had to be decided.
    pub topic: String,
    /// The option that was taken.
    pub chosen: String,
    /// Why that option was taken.
    pub reason: String,
    /// The options that were turned down.
    pub rejected: Vec<String>,
}

/// All of the decision, as a sentence or two.
impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.topic, self.chosen)?;
        if !self.reason.is_empty() {
            write!(f, ". Reason: {}", self.reason.trim_end_matches('.'))?;
        }
        if !self.rejected.is_empty() {
            write!(f, ". Rejected: {}", self.rejected.join("; "))?;
        }
        Ok(())
    }
}
