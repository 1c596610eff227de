//! Stage tables as they are written: the built-in ones, and a team's own in `planlog.toml`.

use std::collections::BTreeMap;

use planlog_render::Projection;
use planlog_workflow::*;
use serde::Deserialize;

use crate::{Error, Ledger, Result};

const MAX_STAGES: usize = 32;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Table {
    #[serde(default)]
    folder: Shelf,
    regressions: Option<usize>,
    #[serde(default)]
    advisory: bool,
    stages: Vec<Row>,
}

#[derive(Debug, Deserialize)]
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
}

/// A team's own names for the built-in workflows.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rosters {
    team: Option<Vec<String>>,
    mandatory_reviewers: Option<Vec<String>>,
    optional_reviewers: Option<Vec<String>>,
    sign_off: Option<Vec<String>>,
}

impl Ledger {
    /// The stage table with which a new plan of this workflow would begin.
    pub(crate) fn workflow(&self, name: &str) -> Result<Workflow> {
        if name == "blueprint" {
            return Ok(Workflow::blueprint());
        }
        let mut tables: BTreeMap<String, Table> =
            toml::from_str(include_str!("workflows.toml")).expect("the built-in tables are valid");
        let settings = self.settings(None)?;
        let invalid = |problem: String| {
            let message = format!("planlog.toml, workflow {name}: {problem}");
            Error::new(Code::Invalid, message, "Correct the file, then run the command again.")
        };
        tables
            .values_mut()
            .flat_map(|table| &mut table.stages)
            .for_each(|row| settings.rosters.fill(row));
        if let Some(own) = settings.workflows.get(name) {
            if tables.contains_key(name) {
                return Err(invalid("a built-in workflow has that name".into()));
            }
            if own.stages.iter().any(|row| row.purpose.is_some_and(Purpose::is_dual_plan)) {
                return Err(invalid("it has a purpose that is dual-plan's alone".into()));
            }
            if own.folder.only_plan().is_some() {
                return Err(invalid(format!(
                    "its folder must be {} or {}",
                    Shelf::Plans,
                    Shelf::Specs
                )));
            }
        }
        tables.extend(settings.workflows);
        let Some(table) = tables.remove(name) else {
            let hint = format!("The workflows are blueprint, {}.", list(tables.keys()));
            return Err(Error::new(Code::NotFound, format!("there is no workflow `{name}`"), hint));
        };
        let workflow = Workflow {
            name: name.into(),
            stages: table
                .stages
                .into_iter()
                .zip(1..)
                .map(|(row, number)| row.define(number))
                .collect(),
            budget: table.regressions.unwrap_or(3),
            shelf: table.folder,
            may_be_advisory: table.advisory,
        };
        if !(1..=MAX_STAGES).contains(&workflow.stages.len()) {
            return Err(invalid(format!("it needs 1 to {MAX_STAGES} stages")));
        }
        for (index, def) in workflow.stages.iter().enumerate() {
            if let Some(problem) = flaw(def, &workflow.stages[..index]) {
                return Err(invalid(format!("the stage {} {problem}", def.key)));
            }
        }
        Ok(workflow)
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
            number: number.to_string(),
            title: self.title.unwrap_or(title),
            purpose,
            paths: Path::ALL.into(),
            skippable: self.skippable,
            needs_document: matches!(purpose, Purpose::Describe | Purpose::Write),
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

/// Why a stage could not be worked through after those before it.
fn flaw(def: &StageDef, earlier: &[StageDef]) -> Option<String> {
    use Purpose::*;
    let follows = |purpose| earlier.iter().any(|other| other.purpose == purpose);
    let names = || def.roles.iter().chain(&def.pool);
    let is_name = |name: &&String| {
        is_role(&if def.purpose == Approve { name.replace(' ', "-") } else { name.to_string() })
    };
    let is_generated = |name: &&DocName| {
        Projection::named(name.as_str()).is_some_and(|p| !p.is_region() || !def.purpose.is_review())
    };
    if let Some(name) = names().find(|name| !is_name(name)) {
        return Some(format!("names `{name}`; a name has letters, digits, `-` and `_`"));
    }
    if let Some(name) = def.documents.iter().find(is_generated) {
        return Some(format!("cannot have {name}, which planlog generates"));
    }
    let problem = match def.purpose {
        _ if earlier.iter().any(|other| other.is_called(def.key.as_str())) => {
            "has the key of an earlier one"
        }
        _ if def.key.as_str().contains(' ') => "has a space in its key",
        _ if def.roles.len().max(def.pool.len()) > MAX_ROLES => "has over 64 names",
        _ if def.writes == Writes::Nothing && def.is_approvable() => {
            "writes nothing, so it can have no documents"
        }
        Describe => "cannot be a describe stage, which is Blueprint's alone",
        Specify | Team | Consult | Reviewers | Execute if follows(def.purpose) => {
            "has the purpose of an earlier one"
        }
        Specify if def.documents.is_empty() => "needs a document for its work units",
        Specify if follows(Execute) => "must come before the stage that executes",
        Team if def.documents.len() != 2 => "needs two documents: the meta-plan and its re-run",
        Consult if !follows(Team) => "needs a team stage before it",
        Reviewers if !follows(Specify) => "needs a specify stage before it",
        Approve | Panel if !earlier.iter().any(StageDef::is_approvable) => {
            "needs a stage with documents before it"
        }
        Panel
            if def.roles.is_empty()
                && earlier
                    .iter()
                    .all(|other| other.purpose != Reviewers || other.roles.is_empty()) =>
        {
            "needs at least one mandatory reviewer"
        }
        _ => return None,
    };
    Some(problem.into())
}
