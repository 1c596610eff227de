//! Stage tables as they are written: the built-in ones, and a team's own in `planlog.toml`.

mod check;

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{
    DocName, PlanRoot, Purpose, StageDef, StageKey, TaskReader, TriagePath, Workflow, Writes,
};
use crate::refusal::{Code, Refusal};
use crate::registry::{self, BUILT_IN, BuiltIn};
use crate::words::list;

const MAX_STAGES: usize = 32;
const DEFAULT_REGRESSIONS: usize = 3;

/// A workflow as TOML has it. For a built-in one, `planlog.toml` may give only the folder.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    folder: Option<PlanRoot>,
    regressions: Option<usize>,
    advisory: bool,
    confidence: Option<bool>,
    reader: Option<TaskReader>,
    stages: Vec<Row>,
}

/// One stage, as TOML has it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    key: StageKey,
    title: Option<String>,
    purpose: Option<Purpose>,
    #[serde(default)]
    documents: Vec<DocName>,
    writes: Option<Writes>,
    #[serde(default)]
    skippable: bool,
    task: Option<String>,
    #[serde(default)]
    roles: Vec<String>,
    #[serde(default)]
    pool: Vec<String>,
    // Only built-in tables may have these three.
    number: Option<String>,
    paths: Option<Vec<TriagePath>>,
    needs_document: Option<bool>,
}

/// The agents and approvers that a team puts in place of those in the built-in tables.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rosters {
    team: Option<Vec<String>>,
    mandatory_reviewers: Option<Vec<String>>,
    optional_reviewers: Option<Vec<String>>,
    sign_off: Option<Vec<String>>,
}

impl Workflow {
    /// The table with which a new plan of this workflow begins. `tables` and `rosters` are what
    /// `planlog.toml` says.
    pub fn define(
        name: &str,
        tables: &BTreeMap<String, Table>,
        rosters: &Rosters,
    ) -> Result<Self, Refusal> {
        let table = match (BuiltIn::named(name), tables.get(name)) {
            (Some(built_in), changes) => Table::of_built_in(built_in, changes, rosters),
            (None, Some(own)) => own.check_is_for_any_team().map(|()| own.clone()),
            (None, None) => return Err(unknown_workflow(name, tables)),
        };
        // A table that names no folder goes where the default workflow's plans go.
        let configured_root =
            tables.get(BuiltIn::DEFAULT.name).and_then(|table| table.folder.clone());
        let default_root = configured_root.unwrap_or_else(|| BuiltIn::DEFAULT.root());
        table.and_then(|table| table.define(name, default_root)).map_err(|problem| {
            let message = format!("planlog.toml, workflow {name}: {problem}");
            Code::Invalid.because(message, "Correct the file, then run the command again.")
        })
    }

    /// A built-in workflow, as it is with no `planlog.toml`.
    pub fn built_in(name: &str) -> Option<Self> {
        Self::define(name, &BTreeMap::new(), &Rosters::default()).ok()
    }
}

fn unknown_workflow(name: &str, tables: &BTreeMap<String, Table>) -> Refusal {
    let mut names: Vec<&str> = BUILT_IN.iter().map(|built_in| built_in.name).collect();
    names.extend(tables.keys().map(String::as_str).filter(|own| BuiltIn::named(own).is_none()));
    // The default stays first.
    names[1..].sort_unstable();
    let hint = format!("The workflows are {}.", list(names));
    Code::NotFound.because(format!("there is no workflow `{name}`"), hint)
}

impl Table {
    fn of_built_in(
        built_in: &BuiltIn,
        changes: Option<&Self>,
        rosters: &Rosters,
    ) -> Result<Self, String> {
        let mut table: Self = toml::from_str(built_in.table).expect("a built-in table is valid");
        for row in &mut table.stages {
            rosters.fill(row);
        }
        table.folder = Some(built_in.root());
        if let Some(changes) = changes {
            if !changes.sets_only_folder() {
                let problem = "a built-in workflow has that name, and only its `folder` can be set";
                return Err(problem.into());
            }
            if changes.folder.is_some() {
                table.folder.clone_from(&changes.folder);
            }
        }
        Ok(table)
    }

    fn sets_only_folder(&self) -> bool {
        let Self { folder: _, regressions, advisory, confidence, reader, stages } = self;
        regressions.is_none()
            && !advisory
            && confidence.is_none()
            && reader.is_none()
            && stages.is_empty()
    }

    /// Refuses what works only with the code of one built-in workflow.
    fn check_is_for_any_team(&self) -> Result<(), String> {
        for row in &self.stages {
            let key = &row.key;
            if let Some(owner) = row.purpose.and_then(registry::sole_owner) {
                return Err(format!("the stage {key} has a purpose that is {owner}'s alone"));
            }
            if row.number.is_some() || row.paths.is_some() || row.needs_document.is_some() {
                return Err(format!("the stage {key} cannot set number, paths or needs_document"));
            }
        }
        Ok(())
    }

    fn define(self, name: &str, default_root: PlanRoot) -> Result<Workflow, String> {
        if !(1..=MAX_STAGES).contains(&self.stages.len()) {
            return Err(format!("it needs 1 to {MAX_STAGES} stages"));
        }
        let mut stages = Vec::new();
        for row in self.stages {
            let def = row.define(stages.len() + 1);
            if let Some(problem) = check::flaw(&def, &stages) {
                return Err(format!("the stage {} {problem}", def.key));
            }
            stages.push(def);
        }
        Ok(Workflow {
            name: name.into(),
            stages,
            budget: self.regressions.unwrap_or(DEFAULT_REGRESSIONS),
            root: self.folder.unwrap_or(default_root),
            may_be_advisory: self.advisory,
            needs_confidence: self.confidence,
            reader: self.reader,
        })
    }
}

impl Rosters {
    /// Puts the team's names in place of the built-in ones in `row`.
    fn fill(&self, row: &mut Row) {
        match row.purpose {
            Some(Purpose::Team) => replace_names(&mut row.pool, self.team.as_deref()),
            Some(Purpose::Reviewers) => {
                replace_names(&mut row.roles, self.mandatory_reviewers.as_deref());
                replace_names(&mut row.pool, self.optional_reviewers.as_deref());
                row.pool.retain(|name| !row.roles.contains(name));
            }
            Some(Purpose::Approve) if !row.roles.is_empty() => {
                replace_names(&mut row.roles, self.sign_off.as_deref());
            }
            _ => {}
        }
    }
}

fn replace_names(names: &mut Vec<String>, configured: Option<&[String]>) {
    if let Some(configured) = configured {
        *names = configured.to_vec();
    }
}

impl Row {
    /// Fills in what the row leaves out. `number` is its place in the table, counted from 1.
    fn define(self, number: usize) -> StageDef {
        let purpose = self.purpose.unwrap_or(Purpose::Write);
        let title = self.title.unwrap_or_else(|| default_title(&self.key));
        let needs_document_by_default = matches!(purpose, Purpose::Describe | Purpose::Write);
        let default_writes = match purpose {
            Purpose::Execute => Writes::Anything,
            Purpose::Stop => Writes::Nothing,
            _ => Writes::Folder,
        };
        StageDef {
            key: self.key,
            number: self.number.unwrap_or_else(|| number.to_string()),
            title,
            purpose,
            paths: self.paths.unwrap_or_else(|| TriagePath::ALL.into()),
            skippable: self.skippable,
            needs_document: self.needs_document.unwrap_or(needs_document_by_default),
            documents: self.documents,
            writes: self.writes.unwrap_or(default_writes),
            task: self.task,
            roles: self.roles,
            pool: self.pool,
        }
    }
}

/// `edge_cases` becomes `Edge cases`.
fn default_title(key: &StageKey) -> String {
    let mut title = key.as_str().replace('_', " ");
    if let Some(initial) = title.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    title
}
