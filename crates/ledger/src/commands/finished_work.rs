//! What a verifier is shown: the success criteria, and the changes that execution has made.

use std::collections::BTreeSet;
use std::path::Path;

use planlog_render::Material;
use planlog_workflow::{Action, CriterionResult, Event, Plan};

use crate::env::git::Git;
use crate::error::Result;
use crate::open::PlanReader;
use crate::write::changed_during_stage;

/// How many changed files a prompt names.
const MAX_FILES: usize = 200;
/// How much of the difference a worker's prompt quotes. The worker can read the rest in the files.
const MAX_DIFF_BYTES: usize = 200_000;

/// The work of a plan's execution, and what it is to be judged by.
pub(super) struct FinishedWork {
    criteria: Vec<String>,
    /// The commit from which the work began, if this clone has it.
    base: Option<String>,
    files: BTreeSet<String>,
}

impl FinishedWork {
    /// The log knows what each unit changed, in whichever checkout. This checkout also knows what
    /// changed here outside any unit.
    pub fn of(reader: &PlanReader, plan: &Plan) -> Result<Self> {
        let here = changed_during_stage(&reader.log, plan)?.unwrap_or_default();
        let mut files = here.files;
        let mut commits = Vec::new();
        for action in reader.log.events()?.iter().filter_map(Event::action) {
            if let Action::UnitDone(done) = action {
                files.extend(done.evidence.paths().cloned());
            } else if let Action::UnitClaimed { commit: Some(commit), .. } = action {
                commits.push(commit);
            }
        }
        let mut base = None;
        if reader.log.session().env.repo.tree.is_some()
            && let Some(commit) = commits.first().copied().or(here.commit_at_start.as_ref())
        {
            base = Git::at(&reader.log.journal.site.checkout.root).commit(commit)?;
        }
        let criteria = CriterionResult::to_verify(&reader.success_criteria(plan));
        Ok(Self { criteria, base, files })
    }

    /// The criteria with their names, and where to find the changes.
    pub fn materials(&self) -> [Material; 2] {
        let mut criteria = String::new();
        for (index, criterion) in self.criteria.iter().enumerate() {
            criteria += &format!("{}: {criterion}\n", CriterionResult::name(index));
        }
        let mut files = String::new();
        for file in self.files.iter().take(MAX_FILES) {
            files += &format!("{file}\n");
        }
        if self.files.is_empty() {
            files += "(planlog has seen none change; find the work from the plan)\n";
        } else if self.files.len() > MAX_FILES {
            files += &format!("and {} more\n", self.files.len() - MAX_FILES);
        }
        let mut title = String::from("The files that changed, from the top of the repository");
        if let Some(base) = &self.base {
            title += &format!(" (`git diff {base}` shows how, except for untracked files)");
        }
        [
            Material::Text { title: "The success criteria".into(), text: criteria },
            Material::Text { title, text: files },
        ]
    }

    /// The changes themselves, for a worker, who may be unable to run git.
    pub fn diff(&self, checkout: &Path) -> Result<Option<Material>> {
        let Some(base) = &self.base else { return Ok(None) };
        if self.files.is_empty() {
            return Ok(None);
        }
        let files = self.files.iter().take(MAX_FILES).map(String::as_str);
        let mut text = Git::at(checkout).patch_since(base, files)?;
        if text.len() > MAX_DIFF_BYTES {
            text.truncate(text.floor_char_boundary(MAX_DIFF_BYTES));
            text += "\n[The rest is left out. Read the files.]\n";
        }
        Ok(Some(Material::Text { title: "The changes to tracked files".into(), text }))
    }
}
