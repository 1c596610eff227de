//! Shows those who write or challenge a spec what earlier plans learnt about the same files.

use std::collections::BTreeSet;

use planlog_render::Material;
use planlog_store::Folder;
use planlog_workflow::{Purpose, Step, path_words};

use crate::error::Result;
use crate::log::Session;
use crate::open::{Ledger, PlanStatus};
use crate::text::input::lossy_text;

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
    pub(super) fn earlier_lessons<'a>(
        &self,
        session: &'a Session<'a>,
        status: &PlanStatus,
    ) -> Result<Option<Material>> {
        let mut paths: BTreeSet<_> = status.summary.unit_paths.iter().cloned().collect();
        if paths.is_empty() {
            paths = files_named_so_far(status)?;
        }
        let lessons = self.lessons(session, &paths, Some(status.name.as_str()))?;
        if lessons.is_empty() {
            return Ok(None);
        }
        let lines = lessons.iter().take(MAX_LESSONS).map(|lesson| lesson.line(LESSON_CHARS) + "\n");
        let title = "What earlier plans recorded about the same files. Where this plan goes against \
                     one of these, it should say why";
        Ok(Some(Material::Text { title: title.into(), text: lines.collect() }))
    }
}

/// The words that could be paths, in the plan's summary and in its recorded documents.
fn files_named_so_far(status: &PlanStatus) -> Result<BTreeSet<String>> {
    let folder = Folder::new(status.folder.clone());
    let mut texts = Vec::from_iter(status.summary.position.summary.clone());
    for name in &status.summary.documents {
        texts.extend(folder.read(name.as_str())?.map(|bytes| lossy_text(&bytes)));
    }
    let words = texts.iter().flat_map(|text| path_words(text));
    // A path may be in bold, or have a line's number after it.
    let words = words.filter_map(|word| word.trim_matches('*').split(':').next());
    let paths = words.filter(|word| word.contains(['/', '.']));
    Ok(paths.map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned()).collect())
}
