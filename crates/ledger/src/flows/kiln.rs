//! A dual plan's surroundings: Kiln's settings, its memory folder, and its roles' inputs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use planlog_documents::{decode, final_plan, read_master_plan};
use planlog_render::Material;
use planlog_render::kiln::field;
use planlog_store::Folder;
use planlog_workflow::kiln::*;
use planlog_workflow::*;

use crate::reader::PlanReader;
use crate::session::Session;
use crate::text::input::{lossy_text, unreadable};
use crate::{Error, Ledger, NewPlan, PlanStatus, Result, read_input, text_of};

const MEMORY_FOLDER: &str = "memory";
const MEMORY_KEY: &str = "kiln/memory-dir";
const MAX_ROUNDS: u64 = 20;

impl Ledger {
    /// The settings of a new dual plan: its flags, else what Kiln's own files say.
    pub(crate) fn kiln_settings(&self, new: &NewPlan) -> Result<KilnSettings> {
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
        let config: serde_json::Value = match text("config.json")?.trim() {
            "" => serde_json::Value::Null,
            json => serde_json::from_str(json).map_err(|error| unreadable("config.json", error))?,
        };
        let configured = config["preferences"]["debate_mode"].to_string();
        let mode =
            new.debate_mode.as_deref().or(field(&memory, "debate_mode")).unwrap_or(&configured);
        let rounds = config["preferences"]["debate_rounds_max"].as_u64().unwrap_or(3);
        Ok(KilnSettings {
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
    pub(crate) fn computed_checks(&self, standing: &PlanStatus, step: &Step) -> Option<Material> {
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

impl PlanStatus {
    /// What the rules say is due. A dual plan's inputs are its author's, and may not be recorded yet.
    pub fn due(&self) -> Next {
        let mut next = Next::of(&self.summary, crate::env::settings::teams_are_on());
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
        for &side in Side::ALL {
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
        Ok(self.store.set_local(MEMORY_KEY, &path)?)
    }

    /// `folder`, with Kiln's own memory folder in it if one was named.
    pub fn with_memory(&self, mut folder: Folder) -> Result<Folder> {
        if folder.path().ends_with(Shelf::Kiln.as_str())
            && folder.path().parent().is_some_and(|root| self.ledger.repo.owns(root))
            && let Some(Some(path)) = self.store.local(MEMORY_KEY)?
        {
            folder.mount(MEMORY_FOLDER, path);
        }
        Ok(folder)
    }
}

/// Refuses to write to a second memory folder, as in a clone that has not been told the first.
pub(crate) fn check_memory_dir(reader: &PlanReader) -> Result<()> {
    let is_outside =
        reader.log.summary.position.kiln.as_ref().is_some_and(|kiln| kiln.outside_memory);
    if is_outside
        && reader.folder.files.mounted().is_none()
        && Shelf::Kiln.holds(reader.name().as_str())
    {
        let hint = "Run `planlog new kiln --workflow dual-plan --memory-dir DIR` to name it here.";
        return Err(Error::new(
            Code::NotReady,
            "this plan's memory folder is outside the checkout, and not known here",
            hint,
        ));
    }
    Ok(())
}
