//! What a program needs to hand a plan's steps to workers: prompts, settings and a lease.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use planlog_format::BlobHash;
use planlog_render::{Material, prompt, rules_on_open_findings};
use planlog_store::Access;
use planlog_workflow::{Code, DocName, Handout, Plan, Stage, Step, list};

use super::earlier_lessons::needs_lessons;
use super::finished_work::FinishedWork;
use crate::env::settings::WorkerChoice;
use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, PlanStatus, Target};
use crate::registry;
use crate::text::input::{self, text_of};

/// A step that is ready for a worker.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The role, and the kind of reply that is expected of it.
    pub step: Step,
    /// All that the worker is told, with the text of the step's inputs.
    pub prompt: String,
    /// The pass through the stage, and the inputs, as they were when the step was handed out. Give
    /// it back in [`Delivery::pass`](crate::Delivery::pass), so that a late reply can be told
    /// apart.
    pub pass: Handout,
}

/// While this value lives, [`Ledger::lease`] gives no other lease on the plan. It holds up no read
/// or write.
pub struct Lease(#[expect(dead_code, reason = "closing the file ends the lease")] File);

impl Ledger {
    /// The steps that workers can do now, in the named plan or the only one, and that plan's
    /// status. Steps that are for the plan's author are left out.
    pub fn assignments(&self, name: Option<&PlanName>) -> Result<(PlanStatus, Vec<Assignment>)> {
        self.read(&Target::now(name.cloned()), |reader| {
            reader.log.check_writable()?;
            let status = reader.status();
            let plan = reader.log.load()?;
            let steps = status.due().steps;
            let mut assignments = Vec::new();
            if let Some(stage) = plan.position.stage() {
                for step in steps.into_iter().filter(|step| !step.by_author) {
                    assignments.push(self.assignment(reader, &status, &plan, stage, step)?);
                }
            }
            Ok((status, assignments))
        })
    }

    /// One prompt for each of `steps`, for an agent that can read files. A prompt names the step's
    /// inputs by path, and does not quote them.
    pub fn prompts(&self, status: &PlanStatus, steps: &[Step]) -> Result<Vec<String>> {
        steps.iter().map(|step| self.prompt_with_paths(status, step)).collect()
    }

    /// The worker and the model that the settings name for a role.
    pub fn worker_for(&self, role: &str) -> Result<WorkerChoice> {
        self.env.worker_for(role)
    }

    /// Reserves the plan for one program that runs workers, so that no step is paid for twice. It
    /// does not wait: if another program has the lease, the error's code is [`Code::Busy`].
    pub fn lease(&self, status: &PlanStatus) -> Result<Lease> {
        let key = BlobHash::of(status.folder.as_os_str().as_encoded_bytes()).short();
        let path = self.store_folder().join(format!("run-{key}"));
        // Windows does not lock a file that is open only for appending.
        let opened = File::options().create(true).append(true).read(true).open(&path);
        let file = opened.map_err(Error::io(&path))?;
        if file.try_lock().is_err() {
            let name = &status.name;
            let message = format!("another `planlog run` is working on {name}");
            let hint =
                format!("Wait for it to finish; `{}` shows how far it is.", name.command("status"));
            return Err(Error::new(Code::Busy, message, hint));
        }
        Ok(Lease(file))
    }

    /// Saves a reply that could not be recorded in the store's `salvage` folder, and returns the
    /// path of the file.
    pub fn keep_reply(&self, name: &PlanName, reply: &[u8]) -> Result<PathBuf> {
        self.session(Access::Read, |session| {
            Ok(session.store.salvage(name.as_str(), "reply.md", reply)?)
        })
    }

    fn assignment(
        &self,
        reader: &PlanReader,
        status: &PlanStatus,
        plan: &Plan,
        stage: &Stage,
        step: Step,
    ) -> Result<Assignment> {
        let mut materials = Vec::new();
        let mut inputs = BTreeMap::new();
        for name in &step.inputs {
            let bytes = match reader.folder.files.read_document(name.as_str())? {
                Some(on_disk) => on_disk,
                None => reader.folder.expected(&reader.log, plan, name.as_str())?,
            };
            let text = text_of(name.as_str(), &bytes)?;
            let recorded = registry::as_recorded(&plan.position, name.as_str(), bytes);
            inputs.insert(name.clone(), input::text_hash(&recorded));
            materials.push(Material::Text { title: name.to_string(), text });
        }
        for (role, reply) in &step.sees {
            let text = reader.log.text(Some(*reply));
            materials.push(Material::Text { title: format!("The reply of {role}"), text });
        }
        materials.extend(self.workflow_material(status, &step));
        if needs_lessons(status, &step) {
            materials.extend(self.earlier_lessons(reader.log.session(), status)?);
        }
        if rules_on_open_findings(&status.summary, &step) {
            materials.push(Material::open_findings(plan));
        }
        if step.verifies() {
            let work = FinishedWork::of(reader, plan)?;
            materials.extend(work.materials());
            materials.extend(work.diff(self.checkout())?);
        }
        let prompt = prompt(reader.name().as_str(), &status.summary, &step, &materials);
        let pass = Handout {
            stage: stage.def.key.clone(),
            cause: stage.pass.cause,
            reply: step.reply.clone(),
            inputs,
        };
        Ok(Assignment { step, prompt, pass })
    }

    fn prompt_with_paths(&self, status: &PlanStatus, step: &Step) -> Result<String> {
        let mut materials = Vec::new();
        for name in &step.inputs {
            materials.push(Material::Path(self.display(&status.path_of(name.as_str()))));
        }
        let roles = list(step.sees.iter().map(|(role, _)| role));
        if !roles.is_empty() {
            let transcript = self.display(&status.path_of(DocName::TRANSCRIPT));
            materials.push(Material::Path(format!("{transcript}: the last replies of {roles}")));
        }
        materials.extend(self.workflow_material(status, step));
        let target = Target::now(Some(status.name.clone()));
        if rules_on_open_findings(&status.summary, step) {
            materials.push(
                self.read(&target, |reader| Ok(Material::open_findings(&reader.log.load()?)))?,
            );
        }
        if step.verifies() {
            let work =
                self.read(&target, |reader| FinishedWork::of(reader, &reader.log.load()?))?;
            materials.extend(work.materials());
        }
        if needs_lessons(status, step) {
            let lessons =
                self.session(Access::Read, |session| self.earlier_lessons(session, status));
            materials.extend(lessons?);
        }
        Ok(prompt(status.name.as_str(), &status.summary, step, &materials))
    }

    /// What the plan's workflow adds to a step's prompt.
    fn workflow_material(&self, status: &PlanStatus, step: &Step) -> Option<Material> {
        registry::driver(&status.summary.position.flow).material(self.checkout(), status, step)
    }
}
