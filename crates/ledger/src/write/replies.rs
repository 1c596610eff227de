//! Turns a role's reply into a command, and the bytes that it records.

use std::collections::BTreeMap;

use planlog_documents::{
    named_agents, read_panel_reply, read_reply, stated_confidence, stated_vote, without_outer_fence,
};
use planlog_format::BlobHash;
use planlog_workflow::{
    Command, Confidence, DocName, Documents, Expected, Failure, Handout, MAX_ROLES, Pick, Plan,
    Position, Purpose, Reply, ReplyForm, Step, Submission, Turn, Usage, Version, Vote, due_step,
    is_role,
};

use super::propose::keyed_event_number;
use super::read_draft;
use crate::env::identity::Writer;
use crate::env::settings;
use crate::error::Result;
use crate::open::PlanReader;
use crate::registry;
use crate::text::input::text_of;
use crate::text::secrets;

/// The most that is kept of a reply from a plugin's agent: about 2,000 tokens.
const PLUGIN_REPLY_BYTES: usize = 8_000;

/// What came of a step that a role was asked to do.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The role that did the step. If absent, it is the role of the first step that is due.
    pub role: Option<String>,
    /// The bytes of the role's reply, or why there is no reply.
    pub reply: Result<Vec<u8>, Failure>,
    /// What the step cost. Absent unless planlog ran the worker itself.
    pub usage: Option<Usage>,
    /// Where the plan stood when the step was handed to a worker, so that a reply which has been
    /// overtaken can be refused. Absent unless planlog handed the step out.
    pub pass: Option<Handout>,
}

/// A command for the rules, with the bytes of the replies that it records.
pub(super) struct CommandWithBlobs {
    pub command: Command,
    pub blobs: Vec<Vec<u8>>,
}

/// A reply as it is recorded, and what was read in it.
struct ParsedReply {
    bytes: Vec<u8>,
    text: String,
    content: Reply,
    confidence: Option<Confidence>,
}

/// The command that ends a step.
pub(super) fn submission(
    reader: &PlanReader,
    plan: &Plan,
    delivery: &Delivery,
    writer: &Writer,
) -> Result<CommandWithBlobs> {
    let Delivery { role, reply, usage, pass } = delivery.clone();
    let (role, step) = role_and_step(plan, role, writer)?;
    let mut turn = Turn { role, usage, ..Turn::default() };

    let driver = registry::driver(&plan.position.flow);
    driver.add_settings(&reader.folder.files, &plan.position, &mut turn)?;
    let bytes = match reply {
        Ok(bytes) if driver.is_empty_reply(&bytes) => return Ok(without_reply(turn, pass)),
        Ok(bytes) => bytes,
        Err(failure) => return Ok(without_reply(Turn { failure: Some(failure), ..turn }, pass)),
    };
    let reply = ParsedReply::read(bytes, step.as_ref())?;
    let file = file_for_reply(&plan.position, step, &reply.bytes)?;
    let is_private = reader.folder.is_private(file.as_str(), writer)?;
    let picks = picks_in(&reply.text, &plan.position);
    let reasons = picks.iter().filter_map(|pick| Some((pick.name.clone(), pick.reason.clone()?)));
    let turn = Turn {
        reply: Some(reply_version(&reply.bytes, is_private, writer)?),
        confidence: reply.confidence,
        vote: vote_in(&reply.text, &plan.position),
        picks: picks.iter().map(|pick| pick.name.clone()).collect(),
        reasons: if is_private { BTreeMap::new() } else { reasons.collect() },
        ..turn
    };

    let mut blobs = vec![reply.bytes];
    let mut companions = Documents::new();
    if let Some((name, bytes)) = driver.companion(&reader.folder.files, plan, &file) {
        let is_private = reader.folder.is_private(name.as_str(), writer)?;
        companions.insert(name, reply_version(&bytes, is_private, writer)?);
        blobs.push(bytes);
    }
    let submission = Submission { turn, reply: Some(reply.content), companions, pass };
    Ok(CommandWithBlobs { command: Command::Submit(Box::new(submission)), blobs })
}

/// The command that records a reviewer's whole verdict.
pub(super) fn verdict(bytes: &[u8], writer: &Writer) -> Result<CommandWithBlobs> {
    let version = reply_version(bytes, false, writer)?;
    let reply = read_reply(&text_of("the reply", bytes)?);
    Ok(CommandWithBlobs { command: Command::Verdict { reply, version }, blobs: vec![bytes.into()] })
}

/// The role that a delivery is from, and that role's due step. Only a retry may have no step.
fn role_and_step(
    plan: &Plan,
    named_role: Option<String>,
    writer: &Writer,
) -> Result<(String, Option<Step>)> {
    let step = due_step(plan, named_role.as_deref(), settings::teams_are_on());
    if keyed_event_number(plan, writer).is_some() {
        // By the time of a retry another role may be due, and the command did not mean that role.
        return Ok((named_role.unwrap_or_default(), step.ok()));
    }
    let step = step?;
    let role = named_role.unwrap_or_else(|| step.role.clone());
    Ok((role, Some(step)))
}

/// The command for a step that failed, or whose reply was empty.
fn without_reply(turn: Turn, pass: Option<Handout>) -> CommandWithBlobs {
    let submission = Submission { turn, reply: None, companions: Documents::new(), pass };
    CommandWithBlobs { command: Command::Submit(Box::new(submission)), blobs: Vec::new() }
}

impl ParsedReply {
    fn read(mut bytes: Vec<u8>, step: Option<&Step>) -> Result<Self> {
        let mut text = text_of("the reply", &bytes)?;
        // A model often wraps a whole document in a code fence.
        if step.is_some_and(|step| matches!(step.reply, Expected::Document(_))) {
            let unfenced = without_outer_fence(&text);
            if unfenced.len() < text.len() {
                text = unfenced.into();
                bytes = text.clone().into();
            }
        }
        let content = if step.is_some_and(|step| matches!(step.reply, Expected::Vote(_))) {
            read_panel_reply(&text, stated_vote(&text, Vote::PANEL))
        } else {
            read_reply(&text)
        };
        let confidence = stated_confidence(&text);
        let mut reply = Self { bytes, text, content, confidence };
        if step.is_some_and(|step| step.plugin().is_some()) {
            reply.cut_to_plugin_limit();
        }
        Ok(reply)
    }

    fn cut_to_plugin_limit(&mut self) {
        if self.text.len() <= PLUGIN_REPLY_BYTES {
            return;
        }
        self.text.truncate(self.text.floor_char_boundary(PLUGIN_REPLY_BYTES));
        self.text += "\n\n[truncated; call the plugin's agent yourself for all of it]\n";
        self.bytes = self.text.clone().into();
        // JSON cannot be read once it is cut, so its reading from the whole reply stands.
        if self.content.form != ReplyForm::Json {
            self.content = read_reply(&self.text);
        }
    }
}

/// The file that will show a reply. A reply that is to be a document is refused if it could not be
/// recorded as that document.
fn file_for_reply(position: &Position, step: Option<Step>, bytes: &[u8]) -> Result<DocName> {
    if let Some(Expected::Document(name)) = step.map(|step| step.reply) {
        read_draft(&name, bytes.into(), Some(position))?;
        return Ok(name);
    }
    if position.current == position.index_for(Purpose::Premortem) {
        return Ok(DocName::known(DocName::PREMORTEM));
    }
    Ok(DocName::known(DocName::TRANSCRIPT))
}

/// The vote that a reply states, if the current stage takes votes.
fn vote_in(text: &str, position: &Position) -> Option<Vote> {
    match position.stage()?.def.purpose {
        Purpose::Panel => stated_vote(text, Vote::PANEL),
        Purpose::Validate => stated_vote(text, Vote::VALIDATOR),
        Purpose::Debate => stated_vote(text, &[Vote::Converged]),
        _ => None,
    }
}

/// The agents that a reply proposes, if the current stage is the one that picks reviewers.
fn picks_in(text: &str, position: &Position) -> Vec<Pick> {
    if position.current != position.index_for(Purpose::Reviewers) {
        return Vec::new();
    }
    named_agents(text).into_iter().filter(|pick| is_role(&pick.name)).take(MAX_ROLES).collect()
}

/// The version that records `bytes`. They are refused if they are not text, or hold a credential.
fn reply_version(bytes: &[u8], private: bool, writer: &Writer) -> Result<Version> {
    let text = text_of("the reply", bytes)?;
    if !writer.not_a_secret {
        secrets::check(&text, &[], "the reply")?;
    }
    Ok(Version { blob: BlobHash::of(bytes), text: BlobHash::of(text.as_bytes()), private })
}
