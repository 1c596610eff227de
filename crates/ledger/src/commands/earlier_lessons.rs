//! Shows those who write or challenge a spec what earlier plans learnt about the same files.

use std::collections::BTreeSet;

use planlog_render::Material;
use planlog_workflow::{Plan, Purpose, Step, Unit, path_words};

use crate::error::Result;
use crate::open::{Ledger, PlanReader, PlanStatus};

/// How many lessons a prompt has at most, and how many characters each.
const MAX_LESSONS: usize = 12;
const LESSON_CHARS: usize = 400;

/// Whether `step` writes the spec, or attacks it.
pub(super) fn needs_lessons(status: &PlanStatus, step: &Step) -> bool {
    let Some(stage) = status.summary.position.stage() else { return false };
    let purpose = stage.def.purpose;
    let is_planning = matches!(purpose, Purpose::Specify | Purpose::Draft | Purpose::Synthesis);
    (is_planning || purpose.is_review()) && !step.is_probe()
}

impl Ledger {
    /// The lessons on the files that the plan's units own. Until it has units, they are the files
    /// that its summary and its documents name.
    pub(super) fn earlier_lessons(
        &self,
        reader: &PlanReader,
        plan: &Plan,
    ) -> Result<Option<Material>> {
        let mut paths: BTreeSet<_> = plan.spec.units().iter().flat_map(Unit::plain_paths).collect();
        if paths.is_empty() {
            let documents =
                plan.documents.values().map(|(version, _)| reader.log.text(Some(*version)));
            for text in documents.chain(plan.about().map(String::from)) {
                let files = path_words(&text).filter(|word| word.contains(['/', '.']));
                // A path may be in bold, or have a line's number after it.
                let files = files.filter_map(|word| word.trim_matches('*').split(':').next());
                paths
                    .extend(files.map(|file| {
                        file.trim_start_matches("./").trim_end_matches('/').to_owned()
                    }));
            }
        }
        let lessons = self.lessons(reader.log.session(), &paths, Some(reader.name().as_str()))?;
        if lessons.is_empty() {
            return Ok(None);
        }
        let lines = lessons.iter().take(MAX_LESSONS).map(|lesson| lesson.line(LESSON_CHARS) + "\n");
        let title = "What earlier plans recorded about the same files. Where this plan goes against \
                     one of these, it should say why";
        Ok(Some(Material::Text { title: title.into(), text: lines.collect() }))
    }
}
