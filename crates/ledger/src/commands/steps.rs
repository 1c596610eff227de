//! Handing steps out, and taking their replies back.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use planlog_format::BlobHash;
use planlog_render::{Material, prompt};
use planlog_store::Access;
use planlog_workflow::*;

use crate::env::settings::WorkerChoice;
use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};
use crate::registry;
use crate::text::input::{self, text_of};

/// A step, with its prompt.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub step: Step,
    pub prompt: String,
    /// The pass that it was handed out in.
    pub pass: Handout,
}

/// While this lives, no other `run` works on the plan. It is no lock on the ledger.
pub struct Lease(#[expect(dead_code, reason = "closing the file ends the lease")] File);

impl Ledger {
    /// The prompts of `steps` for an agent that can read files, naming their inputs by path.
    pub fn prompts(&self, status: &PlanStatus, steps: &[Step]) -> Vec<String> {
        let PlanStatus { name, summary, .. } = status;
        let path = |file: &str| self.display(&status.path_of(file));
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
                    .chain(self.own_material(status, step))
                    .collect::<Vec<_>>(),
            )
        });
        each.collect()
    }

    /// The steps that a worker can do now, with their inputs' text in their prompts.
    pub fn assignments(&self, name: Option<&PlanName>) -> Result<(PlanStatus, Vec<Assignment>)> {
        self.read(&Target::now(name.cloned()), |reader| {
            reader.log.check_writable()?;
            let (status, plan) = (reader.status(), reader.log.load()?);
            let next = status.due();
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
                materials.extend(replies.chain(self.own_material(&status, &step)));
                let prompt = prompt(reader.name().as_str(), &status.summary, &step, &materials);
                let (key, reply) = (stage.def.key.clone(), step.reply.clone());
                let pass = Handout { stage: key, cause: stage.pass.cause, reply, inputs };
                assignments.push(Assignment { step, prompt, pass });
            }
            Ok((status, assignments))
        })
    }

    /// The worker and the model that the settings name for a role.
    pub fn worker_for(&self, role: &str) -> Result<WorkerChoice> {
        self.env.worker_for(role)
    }

    fn own_material(&self, status: &PlanStatus, step: &Step) -> Option<Material> {
        registry::driver(&status.summary.position.flow).material(self.checkout(), status, step)
    }

    pub fn lease(&self, status: &PlanStatus) -> Result<Lease> {
        let key = BlobHash::of(status.folder.as_os_str().as_encoded_bytes()).short();
        let path = self.store_folder().join(format!("run-{key}"));
        let file =
            File::options().create(true).append(true).open(&path).map_err(Error::io(&path))?;
        file.try_lock().map(|()| Lease(file)).map_err(|_| {
            let hint = format!(
                "Wait for it to finish; `{}` shows how far it is.",
                status.name.command("status")
            );
            Error::new(
                Code::Busy,
                format!("another `planlog run` is working on {}", status.name),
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
