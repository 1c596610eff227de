//! The dual-plan coordinator's contact with the world: Kiln's settings, its memory folder, and
//! artifacts that are already on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use planlog_documents::{decode, final_plan, is_unwritten, read_master_plan};
use planlog_format::BlobHash;
use planlog_render::Material;
use planlog_render::kiln::{debate_log, field};
use planlog_store::Folder;
use planlog_workflow::kiln::*;
use planlog_workflow::*;

use crate::input::lossy_text;
use crate::open::Open;
use crate::session::Session;
use crate::{
    Delivery, Error, Ledger, NewPlan, Outcome, Request, Result, Standing, Writer, read_input,
    text_of,
};

const MEMORY_FOLDER: &str = "memory";
const MEMORY_KEY: &str = "kiln/memory-dir";
const MAX_ROUNDS: u64 = 20;
/// The worker's name for a reply that was found on disk.
const FOUND: &str = "file";

impl Ledger {
    /// The settings of a new dual plan: its flags, else what Kiln's own files say.
    pub(crate) fn kiln_settings(&self, new: &NewPlan) -> Result<Settings> {
        let mut folder = Folder::new(self.repo.checkout.join(Shelf::Kiln.as_str()));
        new.memory_dir.iter().for_each(|path| folder.mount(MEMORY_FOLDER, path.clone()));
        let text = |name| {
            folder.read_document(name)?.map_or(Ok(String::new()), |bytes| text_of(name, &bytes))
        };
        let (memory, state) = (text(MEMORY)?, text("planning_state.md")?);
        if let Some(stage @ ("execution" | "validation" | "complete")) =
            field(&memory, "stage").filter(|_| !new.archive)
        {
            let hint = "To plan it afresh, set `stage: planning` in MEMORY.md first.";
            return Err(Error::new(
                Code::WrongStage,
                format!("MEMORY.md says that this project is past planning, at {stage}"),
                hint,
            ));
        }
        let config: serde_json::Value =
            serde_json::from_str(&text("config.json")?).unwrap_or_default();
        let configured = config["preferences"]["debate_mode"].to_string();
        let mode =
            new.debate_mode.as_deref().or(field(&memory, "debate_mode")).unwrap_or(&configured);
        let rounds = config["preferences"]["debate_rounds_max"].as_u64().unwrap_or(3);
        Ok(Settings {
            project: self.repo.checkout.file_name().unwrap_or_default().to_string_lossy().into(),
            outside_memory: new.memory_dir.is_some(),
            debate_mode: mode.parse().ok().filter(|mode| (1..=3).contains(mode)).unwrap_or(2),
            max_rounds: rounds.clamp(1, MAX_ROUNDS) as usize,
            earlier_events: state
                .lines()
                .filter(|line| line.starts_with("- ["))
                .map(String::from)
                .collect(),
        })
    }

    /// For the validator: what can be computed about the master plan.
    pub(crate) fn computed_checks(&self, standing: &Standing, step: &Step) -> Option<Material> {
        standing.summary.position.kiln.as_ref()?;
        (step.reply == Expected::Document(DocName::known(VALIDATION))).then_some(())?;
        let plan =
            read_master_plan(&decode(&read_input(&standing.path_of(MASTER_PLAN)).ok()?).ok()?);
        let (tree, mut problems) = (Folder::new(self.repo.checkout.clone()), plan.problems);
        problems.extend(
            plan.outline
                .phases
                .is_empty()
                .then(|| "there is no `### Phase` or `### Milestone` heading".into()),
        );
        let mut planned = HashMap::new();
        for (phase, action, file) in &plan.files {
            let is_inside =
                Path::new(file).is_relative() && !file.contains("..") && !file.contains('*');
            let was_there = planned
                .insert(file, *action != ChangeAction::Delete)
                .unwrap_or_else(|| is_inside && tree.stamp(file).is_some());
            if is_inside && was_there == (*action == ChangeAction::Create) {
                let why = if was_there { "already exists" } else { "does not exist by then" };
                problems.push(format!("{phase} is to {action} {file}, which {why}"));
            }
        }
        let found: String = problems.iter().map(|problem| format!("- {problem}\n")).collect();
        let text = format!(
            "{}; {}.\n{found}",
            count(plan.outline.phases.len(), "phase"),
            count(problems.len(), "problem")
        );
        Some(Material::Text {
            title: "What planlog computed about dependencies, file actions, sizes and criteria"
                .into(),
            text,
        })
    }
}

impl Standing {
    /// What the rules say is due. A dual plan's inputs are its author's, and may not be recorded yet.
    pub fn due(&self) -> Next {
        let mut next = Next::of(&self.summary, crate::settings::teams_are_on());
        let has = |file| self.path_of(file).metadata().is_ok_and(|file| file.len() > 0);
        if self.summary.position.kiln.is_none() || next.steps.is_empty() {
            return next;
        }
        if !has(VISION) {
            return Next::vision();
        }
        let snapshot = DocName::known(SNAPSHOT);
        let planners = next
            .steps
            .iter_mut()
            .filter(|step| step.role.starts_with("planner") && !step.inputs.contains(&snapshot));
        planners.filter(|_| has(SNAPSHOT)).for_each(|step| step.inputs.push(snapshot.clone()));
        next.steps.iter_mut().for_each(|step| self.follow_debate_log(&mut step.inputs));
        next
    }

    /// A role that reads the debate's log works from the versions that it names as final.
    fn follow_debate_log(&self, inputs: &mut [DocName]) {
        let is_read = inputs.iter().any(|name| name.as_str() == DEBATE_LOG);
        let Some(Ok(log)) = is_read.then(|| read_input(&self.path_of(DEBATE_LOG))) else { return };
        for side in Side::BOTH {
            if let Some(last) = final_plan(&lossy_text(&log), side)
                && self.summary.documents.contains(&last)
                && let Some(input) = inputs.iter_mut().find(|name| side.wrote(name))
            {
                *input = last;
            }
        }
    }

    /// The open gate's summary, with paths that can be opened.
    pub fn gate_summary(&self) -> Vec<String> {
        let with_path = |line: &String| {
            let named = [MASTER_PLAN, VALIDATION]
                .into_iter()
                .find_map(|file| Some((line.strip_suffix(file)?, file)));
            named.map_or(line.clone(), |(label, file)| {
                format!("{label}{}", self.path_of(file).display())
            })
        };
        self.summary
            .position
            .gate()
            .into_iter()
            .flat_map(|gate| &gate.summary)
            .map(with_path)
            .collect()
    }

    /// Where one of the plan's files is.
    pub fn path_of(&self, file: &str) -> PathBuf {
        let outside = self.memory.as_ref().zip(Path::new(file).strip_prefix(MEMORY_FOLDER).ok());
        outside.map_or_else(|| self.folder.join(file), |(memory, rest)| memory.join(rest))
    }
}

impl Session<'_> {
    /// An outside folder is this machine's own affair, so it stays in the store.
    pub fn set_memory_dir(&self, path: Option<&PathBuf>) -> Result<()> {
        Ok(self.store().set_local(MEMORY_KEY, &path)?)
    }

    /// `folder`, with Kiln's own memory folder in it if one was named.
    pub fn with_memory(&self, mut folder: Folder) -> Folder {
        if folder.path().ends_with(Shelf::Kiln.as_str())
            && folder.path().parent().is_some_and(|root| self.ledger.repo.owns(root))
            && let Ok(Some(Some(path))) = self.store().local(MEMORY_KEY)
        {
            folder.mount(MEMORY_FOLDER, path);
        }
        folder
    }
}

impl Open<'_, '_> {
    /// A dual plan goes on by itself after a move. To it, `complete` means just that.
    pub fn request_and_go_on(&mut self, writer: &Writer, request: &Request) -> Result<Outcome> {
        use Command::*;
        let summary = &self.cache.summary;
        match request {
            _ if summary.position.kiln.is_none() => self.request(writer, request),
            Request::Command(Complete { .. }) if summary.state == State::Active => {
                let unmoved = self.request(writer, &Request::Command(Resume))?;
                let outcome = self.coordinate(writer, unmoved)?;
                if outcome.events.is_empty() { self.request(writer, request) } else { Ok(outcome) }
            }
            Request::Submit(_)
            | Request::Command(Resume | Answer { .. } | Skip { .. } | Reopen) => {
                let outcome = self.request(writer, request)?;
                self.coordinate(writer, outcome)
            }
            _ => self.request(writer, request),
        }
    }

    /// Takes up artifacts and ends stages, until a role or a person is needed. Each is an event
    /// of its own, so an interruption anywhere repeats nothing.
    pub fn coordinate(&mut self, writer: &Writer, mut outcome: Outcome) -> Result<Outcome> {
        let writer = Writer { key: None, expect: None, ..writer.clone() };
        // The operator's own edit is the synthesizer's material, and must not pass for its reply.
        let mut answers = outcome.events.iter().filter_map(|event| event.action()?.answer());
        let save = Request::Command(Command::SAVE);
        let mut first = answers.any(|answered| answered.option == Answer::Edit).then_some(save);
        while outcome.plan.position.kiln.is_some() && outcome.plan.state() == State::Active {
            let Some(request) = first.take().or_else(|| self.own_move(&outcome.plan)) else {
                break;
            };
            let mut next = self.request(&writer, &request)?;
            outcome.events.append(&mut next.events);
            outcome = Outcome { events: outcome.events, retried: outcome.retried, ..next };
        }
        Ok(outcome)
    }

    /// Refuses to write to a second memory folder, as in a clone that has not been told the first.
    pub fn check_memory_dir(&self) -> Result<()> {
        let is_outside =
            self.cache.summary.position.kiln.as_ref().is_some_and(|kiln| kiln.outside_memory);
        if is_outside && self.folder.mounted().is_none() && Shelf::Kiln.holds(self.name.as_str()) {
            let hint =
                "Run `planlog new kiln --workflow dual-plan --memory-dir DIR` to name it here.";
            return Err(Error::new(
                Code::NotReady,
                "this plan's memory folder is outside the checkout, and not known here",
                hint,
            ));
        }
        Ok(())
    }

    fn own_move(&self, plan: &Plan) -> Option<Request> {
        let (steps, stage) = (plan.position.steps(false), plan.position.stage()?);
        let complete = Command::Complete { stage: None, confidence: None, note: None, carry: None };
        if steps.is_empty() {
            return Some(Request::Command(complete));
        }
        self.folder.read_document(VISION).ok()?.filter(|bytes| !bytes.trim_ascii().is_empty())?;
        let found = steps.into_iter().find_map(|step| {
            let Expected::Document(name) = &step.reply else { return None };
            Some((step.role.clone(), self.artifact(plan, name.as_str())?))
        });
        if let Some((role, bytes)) = found {
            let usage = Some(Usage { worker: FOUND.into(), ..Usage::default() });
            return Some(Request::Submit(Box::new(Delivery {
                role: Some(role),
                reply: Ok(bytes),
                usage,
                pass: None,
            })));
        }
        if stage.def.purpose == Purpose::Debate && self.artifact(plan, RESOLUTION).is_some() {
            return Some(Request::Command(complete));
        }
        let is_overtaken = stage.def.skippable
            && plan.position.revision == 1
            && self.artifact(plan, MASTER_PLAN).is_some();
        let reason = "there is a master plan already".into();
        is_overtaken.then_some(Request::Command(Command::Skip {
            stage: None,
            reason,
            confidence: None,
        }))
    }

    /// A step's file, if it has been written and the log has not seen it. A report counts only
    /// if it has a verdict and is no older than the plan and the vision.
    fn artifact(&self, plan: &Plan, file: &str) -> Option<Vec<u8>> {
        let bytes = self.folder.read_document(file).ok()??;
        let text = decode(&bytes).ok()?;
        let written = |file| self.folder.stamp(file).and_then(|stamp| stamp.modified);
        let is_report = || {
            planlog_documents::stated_vote(&text, Vote::VALIDATOR).is_some()
                && JUDGED.into_iter().all(|judged| written(VALIDATION) >= written(judged))
        };
        let is_known = plan.has_recorded(&bytes)
            || plan.document(file).is_some_and(|known| known.text == BlobHash::of(text.as_bytes()));
        let is_new = !is_known && !is_unwritten(&text) && (file != VALIDATION || is_report());
        is_new.then_some(bytes)
    }

    /// The log that goes with `reply`, if that resolves a debate in rounds. A resolution that was
    /// found on disk has its own.
    pub fn debate_log(&self, plan: &Plan, reply: &DocName) -> Option<Vec<u8>> {
        let has_rounds = plan.position.kiln.as_ref()?.debate_mode == 3;
        if !has_rounds || reply.as_str() != RESOLUTION || self.artifact(plan, RESOLUTION).is_some()
        {
            return None;
        }
        let earlier = self.artifact(plan, DEBATE_LOG).map(|bytes| lossy_text(&bytes));
        Some(debate_log(&Debate::of(&plan.position), earlier.as_deref()).into())
    }
}
