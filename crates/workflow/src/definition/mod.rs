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
const USUAL_REGRESSIONS: usize = 3;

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

/// A team's own names for the built-in workflows.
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
        let moved = tables.get(BuiltIn::DEFAULT.name).and_then(|table| table.folder.clone());
        let usual_root = moved.unwrap_or_else(|| BuiltIn::DEFAULT.root());
        table.and_then(|table| table.define(name, usual_root)).map_err(|problem| {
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
        match changes {
            None => {}
            Some(Self {
                folder,
                regressions: None,
                advisory: false,
                confidence: None,
                reader: None,
                stages,
            }) if stages.is_empty() => table.folder = folder.clone().or(table.folder),
            Some(_) => {
                return Err(
                    "a built-in workflow has that name, and only its `folder` can be set".into()
                );
            }
        }
        Ok(table)
    }

    /// Refuses what works only with the code of one built-in workflow.
    fn check_is_for_any_team(&self) -> Result<(), String> {
        for row in &self.stages {
            let key = &row.key;
            if let Some(owner) = row.purpose.and_then(registry::sole_user) {
                return Err(format!("the stage {key} has a purpose that is {owner}'s alone"));
            }
            if row.number.is_some() || row.paths.is_some() || row.needs_document.is_some() {
                return Err(format!("the stage {key} cannot set number, paths or needs_document"));
            }
        }
        Ok(())
    }

    fn define(self, name: &str, usual_root: PlanRoot) -> Result<Workflow, String> {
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
            budget: self.regressions.unwrap_or(USUAL_REGRESSIONS),
            root: self.folder.unwrap_or(usual_root),
            may_be_advisory: self.advisory,
            needs_confidence: self.confidence,
            reader: self.reader,
        })
    }
}

impl Rosters {
    fn fill(&self, row: &mut Row) {
        let set = |names: &mut Vec<String>, own: &Option<Vec<String>>| {
            own.iter().for_each(|own| names.clone_from(own));
        };
        match row.purpose {
            Some(Purpose::Team) => set(&mut row.pool, &self.team),
            Some(Purpose::Reviewers) => {
                set(&mut row.roles, &self.mandatory_reviewers);
                set(&mut row.pool, &self.optional_reviewers);
                row.pool.retain(|name| !row.roles.contains(name));
            }
            Some(Purpose::Approve) if !row.roles.is_empty() => set(&mut row.roles, &self.sign_off),
            _ => {}
        }
    }
}

impl Row {
    fn define(self, number: usize) -> StageDef {
        let purpose = self.purpose.unwrap_or(Purpose::Write);
        let mut title = self.key.as_str().replace('_', " ");
        title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        StageDef {
            key: self.key,
            number: self.number.unwrap_or_else(|| number.to_string()),
            title: self.title.unwrap_or(title),
            purpose,
            paths: self.paths.unwrap_or_else(|| TriagePath::ALL.into()),
            skippable: self.skippable,
            needs_document: self
                .needs_document
                .unwrap_or(matches!(purpose, Purpose::Describe | Purpose::Write)),
            documents: self.documents,
            writes: self.writes.unwrap_or(match purpose {
                Purpose::Execute => Writes::Anything,
                Purpose::Stop => Writes::Nothing,
                _ => Writes::Folder,
            }),
            task: self.task,
            roles: self.roles,
            pool: self.pool,
        }
    }
}
