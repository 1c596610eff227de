//! Handing steps out, and taking their replies back.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use planlog_documents::{named_agents, read_reply, stated_confidence, stated_vote, unfenced};
use planlog_format::BlobHash;
use planlog_render::{Material, prompt};
use planlog_store::Access;
use planlog_workflow::*;

use crate::env::settings;
use crate::reader::PlanReader;
use crate::text::{input, secrets};
use crate::write::read_draft;
use crate::{Error, Ledger, PlanName, PlanStatus, Result, Target, Writer, registry, text_of};

/// A plugin's agent may say this much: about 2,000 tokens.
const PLUGIN_REPLY_BYTES: usize = 8_000;

/// A step, with its prompt.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub step: Step,
    pub prompt: String,
    /// The pass that it was handed out in.
    pub pass: Handout,
}

/// What came of a step.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// Absent for the first step that is due.
    pub role: Option<String>,
    pub reply: Result<Vec<u8>, Failure>,
    pub usage: Option<Usage>,
    pub pass: Option<Handout>,
}

/// While this lives, no other `run` works on the plan. It is no lock on the ledger.
pub struct Lease(#[expect(dead_code, reason = "closing the file ends the lease")] File);

impl Ledger {
    /// The prompts of `steps` for an agent that can read files, naming their inputs by path.
    pub fn prompts(&self, standing: &PlanStatus, steps: &[Step]) -> Vec<String> {
        let PlanStatus { name, summary, .. } = standing;
        let path = |file: &str| self.display(&standing.path_of(file));
        let each = steps.iter().map(|step| {
            let documents = step.inputs.iter().map(|name| path(name.as_str()));
            let roles = list(step.sees.iter().map(|(role, _)| role));
            let replies = (!roles.is_empty())
                .then(|| format!("{}: the last replies of {roles}", path(DocName::TRANSCRIPT)));
            prompt(
                name.as_str(),
                summary,
                step,
                &documents
                    .chain(replies)
                    .map(Material::Path)
                    .chain(self.own_material(standing, step))
                    .collect::<Vec<_>>(),
            )
        });
        each.collect()
    }

    /// The steps that a worker can do now, with their inputs' text in their prompts.
    pub fn assignments(&self, name: Option<&PlanName>) -> Result<(PlanStatus, Vec<Assignment>)> {
        self.read(&Target::now(name.cloned()), |reader| {
            reader.log.check_writable()?;
            let (standing, plan) = (reader.standing(), reader.log.load()?);
            let next = standing.due();
            let mut assignments = Vec::new();
            for (step, stage) in next
                .steps
                .into_iter()
                .filter(|step| !step.by_author)
                .zip(plan.position.stage().into_iter().cycle())
            {
                let (mut materials, mut inputs) = (Vec::new(), BTreeMap::new());
                for name in &step.inputs {
                    let bytes = reader.folder.files.read_document(name.as_str())?.map_or_else(
                        || reader.folder.expected(&reader.log, &plan, name.as_str()),
                        Ok,
                    )?;
                    inputs.insert(name.clone(), input::text_hash(&bytes));
                    materials.push(Material::Text {
                        title: name.to_string(),
                        text: text_of(name.as_str(), &bytes)?,
                    });
                }
                let replies = step.sees.iter().map(|(role, reply)| Material::Text {
                    title: format!("The reply of {role}"),
                    text: reader.log.text(Some(*reply)),
                });
                materials.extend(replies.chain(self.own_material(&standing, &step)));
                let prompt = prompt(reader.name().as_str(), &standing.summary, &step, &materials);
                let (key, reply) = (stage.def.key.clone(), step.reply.clone());
                let pass = Handout { stage: key, cause: stage.pass.cause, reply, inputs };
                assignments.push(Assignment { step, prompt, pass });
            }
            Ok((standing, assignments))
        })
    }

    fn own_material(&self, status: &PlanStatus, step: &Step) -> Option<Material> {
        registry::driver(&status.summary.position.flow).material(self.checkout(), status, step)
    }

    pub fn lease(&self, standing: &PlanStatus) -> Result<Lease> {
        let key = BlobHash::of(standing.folder.as_os_str().as_encoded_bytes()).short();
        let path = self.store_folder().join(format!("run-{key}"));
        let file =
            File::options().create(true).append(true).open(&path).map_err(Error::io(&path))?;
        file.try_lock().map(|()| Lease(file)).map_err(|_| {
            let hint = format!(
                "Wait for it to finish; `{}` shows how far it is.",
                standing.name.command("status")
            );
            Error::new(
                Code::Busy,
                format!("another `planlog run` is working on {}", standing.name),
                hint,
            )
        })
    }

    /// Keeps a reply that was paid for and then could not be recorded.
    pub fn keep_reply(&self, name: &PlanName, reply: &[u8]) -> Result<PathBuf> {
        self.session(Access::Read, |session| {
            Ok(session.store.salvage(name.as_str(), "reply.md", reply)?)
        })
    }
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
    if is_document && unfenced(&text).len() < text.len() {
        text = unfenced(&text).into();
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
