//! Turns a role's reply into a command, and the bytes that it records.

use planlog_documents::{
    named_agents, read_reply, stated_confidence, stated_vote, without_outer_fence,
};
use planlog_format::BlobHash;
use planlog_workflow::{
    Command, DocName, Documents, Expected, Failure, Handout, MAX_ROLES, Plan, Purpose, ReplyForm,
    Submission, Turn, Usage, Version, Vote, due_step, is_role,
};

use crate::env::identity::Writer;
use crate::env::settings;
use crate::error::Result;
use crate::open::PlanReader;
use crate::registry;
use crate::text::input::text_of;
use crate::text::secrets;
use crate::write::read_draft;

/// A plugin's agent may say this much: about 2,000 tokens.
const PLUGIN_REPLY_BYTES: usize = 8_000;

/// What came of a step.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// Absent for the first step that is due.
    pub role: Option<String>,
    pub reply: Result<Vec<u8>, Failure>,
    pub usage: Option<Usage>,
    pub pass: Option<Handout>,
}

/// The command for a step's end, and the bytes that it records.
pub(crate) fn submission(
    reader: &PlanReader,
    plan: &Plan,
    delivery: &Delivery,
    writer: &Writer,
) -> Result<(Command, Vec<Vec<u8>>)> {
    let Delivery { role, reply, usage, pass } = delivery.clone();
    let retried = writer.key.as_ref().is_some_and(|key| plan.keys.contains_key(key));
    let step = due_step(plan, role.as_deref(), settings::teams_are_on());
    let step = if retried { step.ok() } else { Some(step?) };
    // By the time of a retry another role is due, and the command did not mean that one.
    let due_role = if retried { None } else { step.as_ref().map(|step| step.role.clone()) };
    let turn = Turn { role: role.or(due_role).unwrap_or_default(), usage, ..Turn::default() };
    let driver = registry::driver(&plan.position.flow);
    let mut bytes = match reply {
        Ok(bytes) if !driver.is_empty_reply(&bytes) => bytes,
        reply => {
            let turn = Turn { failure: reply.err(), ..turn };
            return Ok((
                Command::Submit(Box::new(Submission {
                    turn,
                    reply: None,
                    companions: Documents::new(),
                    pass,
                })),
                Vec::new(),
            ));
        }
    };
    let mut text = text_of("the reply", &bytes)?;
    // A model often wraps a whole document in a fence.
    let is_document = step.as_ref().is_some_and(|step| matches!(step.reply, Expected::Document(_)));
    if is_document && without_outer_fence(&text).len() < text.len() {
        text = without_outer_fence(&text).into();
        bytes = text.clone().into();
    }
    let (reply, confidence) = (read_reply(&text), stated_confidence(&text));
    if step.as_ref().is_some_and(|step| step.plugin().is_some()) && text.len() > PLUGIN_REPLY_BYTES
    {
        text.truncate(text.floor_char_boundary(PLUGIN_REPLY_BYTES));
        text += "\n\n[truncated; call the plugin's agent yourself for all of it]\n";
        bytes = text.clone().into();
    }
    let reply = if reply.form == ReplyForm::Json { reply } else { read_reply(&text) };
    let vote = match plan.position.stage().map(|stage| stage.def.purpose) {
        Some(Purpose::Panel) => stated_vote(&text, Vote::PANEL),
        Some(Purpose::Validate) => stated_vote(&text, Vote::VALIDATOR),
        Some(Purpose::Debate) => stated_vote(&text, &[Vote::Converged]),
        _ => None,
    };
    let is_pick = plan.position.current == plan.position.index_for(Purpose::Reviewers);
    let picks = named_agents(&text)
        .into_iter()
        .filter(|name| is_pick && is_role(name))
        .take(MAX_ROLES)
        .collect();
    let file = match step.map(|step| step.reply) {
        Some(Expected::Document(name)) => {
            read_draft(&name, bytes.clone(), Some(&plan.position)).map(|_| name)?
        }
        _ if plan.position.current == plan.position.index_for(Purpose::Premortem) => {
            DocName::known(DocName::PREMORTEM)
        }
        _ => DocName::known(DocName::TRANSCRIPT),
    };
    let version = reply_version(&bytes, reader.folder.is_private(file.as_str(), writer)?, writer)?;
    let turn = Turn { reply: Some(version), confidence, vote, picks, ..turn };
    let (mut blobs, mut companions) = (vec![bytes], Documents::new());
    if let Some((name, bytes)) = driver.companion(&reader.folder.files, plan, &file) {
        let is_private = reader.folder.is_private(name.as_str(), writer)?;
        companions.insert(name, reply_version(&bytes, is_private, writer)?);
        blobs.push(bytes);
    }
    let submission = Submission { turn, reply: Some(reply), companions, pass };
    Ok((Command::Submit(Box::new(submission)), blobs))
}

/// The command for a whole verdict.
pub(crate) fn verdict(bytes: &[u8], writer: &Writer) -> Result<Command> {
    let version = reply_version(bytes, false, writer)?;
    Ok(Command::Verdict { reply: read_reply(&text_of("the reply", bytes)?), version })
}

fn reply_version(bytes: &[u8], private: bool, writer: &Writer) -> Result<Version> {
    let text = text_of("the reply", bytes)?;
    if !writer.not_a_secret {
        secrets::check(&text, &[], "the reply")?;
    }
    Ok(Version { blob: BlobHash::of(bytes), text: BlobHash::of(text.as_bytes()), private })
}
