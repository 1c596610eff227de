//! Each document in all of its versions, with what changed in each and why.

use std::collections::{BTreeMap, HashMap};

use planlog_documents::sections;
use planlog_workflow::{Causes, DocName, Event, Fate, Label, Plan};
use serde::Serialize;

use super::Subject;
use super::line_history::LineHistory;
use super::markup::to_html;
use super::track::{Text, Texts, Track};
use crate::files::FileTable;

#[derive(Default)]
pub(super) struct Documents(BTreeMap<DocName, Document>);

#[derive(Default, Serialize)]
pub(super) struct Document {
    name: Option<Text>,
    versions: Vec<Version>,
    /// An index into `versions`.
    current: Track<Option<usize>>,
    html: LineHistory<Text>,
    /// Each line with the title of its section. Empty if there is only one version.
    source: LineHistory<(Text, Text)>,
    /// The index of the version that the author of the current event started from.
    #[serde(skip)]
    next_base: Option<usize>,
}

#[derive(Serialize)]
struct Version {
    /// The number of the event that recorded the version.
    n: usize,
    revision: u32,
    /// The version that this was made from. After a merge or an undo, that is not the previous version.
    base: Option<usize>,
    /// Each section that differs from the base, with the version that brought that change.
    sections: Vec<(Text, usize)>,
    why: Text,
    findings: Vec<Label>,
    /// Whether the text is not shown, because git ignores the file or the bytes are lost.
    withheld: bool,
    #[serde(skip)]
    recorded: planlog_workflow::Version,
    /// Whether the event that recorded the version still counts.
    #[serde(skip)]
    stands: bool,
}

/// The lines of each section, by its title.
type Bodies = indexmap::IndexMap<Text, Vec<Text>>;

impl Documents {
    /// Notes which versions `event` started from. `before` is the plan that its author had.
    pub(super) fn note_bases(&mut self, event: &Event, before: &Plan) {
        for (name, _) in recorded_in(event) {
            if let Some(document) = self.0.get_mut(name) {
                document.next_base = document.version_in(before, name);
            }
        }
    }

    /// Adds the versions that the event at `index` recorded. `plan` is as that event left it.
    pub(super) fn add_versions(
        &mut self,
        causes: &Causes,
        index: usize,
        plan: &Plan,
        texts: &mut Texts,
    ) {
        let event = &causes.events[index];
        for (name, version) in recorded_in(event) {
            if !is_authored_markdown(name, plan) {
                continue;
            }
            let Document { versions, next_base, .. } = self.0.entry(name.clone()).or_default();
            if next_base.is_some_and(|base| versions[base].recorded.text == version.text) {
                continue;
            }
            let (mut why, findings) = causes.of_change(index, versions.is_empty());
            let stands = causes.timeline.fate(event) == Fate::Stands;
            if !stands {
                why += " (this no longer counts)";
            }
            let mut added = Vec::new();
            // An import brings the spec's earlier revisions with it.
            if versions.is_empty() && *name == plan.position.spec_file {
                added.extend(plan.spec.backups.iter().filter(|(_, old)| old.text != version.text));
            }
            added.push((&plan.position.revision, version));
            for (&revision, &recorded) in added {
                let base = *next_base;
                *next_base = Some(versions.len());
                versions.push(Version {
                    n: index + 1,
                    revision,
                    base,
                    sections: Vec::new(),
                    why: texts.add(&why),
                    findings: findings.clone(),
                    withheld: false,
                    recorded,
                    stands,
                });
            }
        }
    }

    /// Notes which version of each document the plan has after event `n`.
    pub(super) fn observe(&mut self, n: usize, plan: &Plan) {
        for (name, document) in &mut self.0 {
            document.current.set(n, document.version_in(plan, name));
        }
    }

    /// The documents with their texts. Those that say most about the plan come first.
    pub(super) fn finish(self, subject: &Subject, texts: &mut Texts) -> Vec<Document> {
        let position = &subject.plan.position;
        let specs = [&position.spec_file].into_iter().chain(position.spec_files().iter().rev());
        let of_stages = position.stages.iter().rev().flat_map(|stage| &stage.def.documents);
        let leading: Vec<_> =
            specs.chain(of_stages).map(DocName::as_str).chain(["ROADMAP.md"]).collect();
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_key(|(name, _)| {
            leading.iter().position(|other| *other == name.as_str()).unwrap_or(leading.len())
        });
        for (name, document) in &mut all {
            document.name = Some(texts.add(name.as_str()));
            document.trace_lines(subject, texts);
        }
        all.into_iter().map(|(_, document)| document).collect()
    }
}

impl Document {
    /// The index of the version that `plan` has.
    fn version_in(&self, plan: &Plan, name: &DocName) -> Option<usize> {
        let text = plan.document(name.as_str())?.text;
        self.versions.iter().rposition(|version| version.recorded.text == text)
    }

    /// Reads each version's text, and works out which lines and sections each version changed.
    fn trace_lines(&mut self, subject: &Subject, texts: &mut Texts) {
        let has_changes = self.versions.len() > 1;
        let mut bodies = vec![Bodies::new(); self.versions.len()];
        // For each section, this has the last version that changed it and still counts.
        let mut last_changes = HashMap::<Text, usize>::new();
        for (index, version) in self.versions.iter_mut().enumerate() {
            let Some(text) = subject.texts.get(&version.recorded.blob) else {
                version.withheld = true;
                continue;
            };
            self.html.add(index, &texts.add_all(to_html(text).lines()));
            if !has_changes {
                continue;
            }
            bodies[index] = bodies_of(text, texts);
            let own = &bodies[index];
            self.source.add(index, &lines_with_titles(own));

            for title in changed_titles(own, version.base.map(|base| &bodies[base])) {
                // Whoever merges two edits records them again, and is not their author.
                let origin = match last_changes.get(&title) {
                    Some(&earlier) if bodies[earlier].get(&title) == own.get(&title) => earlier,
                    _ => index,
                };
                version.sections.push((title, origin));
                if version.stands {
                    last_changes.insert(title, origin);
                }
            }
        }
    }
}

fn recorded_in(event: &Event) -> impl Iterator<Item = (&DocName, &planlog_workflow::Version)> {
    event.action().and_then(|action| action.documents()).into_iter().flatten()
}

fn is_authored_markdown(name: &DocName, plan: &Plan) -> bool {
    let projection = FileTable::of(&plan.position).projection(name.as_str());
    let is_generated = projection.is_some_and(|projection| !projection.is_region());
    !is_generated && name.as_str().to_lowercase().ends_with(".md")
}

fn bodies_of(text: &str, texts: &mut Texts) -> Bodies {
    let mut bodies = Bodies::new();
    for section in sections(text) {
        let title = texts.add(&section.title);
        // Unlike `lines`, `split` gives an empty section one line, so it can be seen to come and go.
        let body = section.body.trim();
        let lines = body.split('\n').map(|line| line.trim_end_matches('\r'));
        bodies.insert(title, texts.add_all(lines));
    }
    bodies
}

fn lines_with_titles(bodies: &Bodies) -> Vec<(Text, Text)> {
    bodies.iter().flat_map(|(title, body)| body.iter().map(|line| (*title, *line))).collect()
}

/// The sections of `own` that are new or differ from `base`, and then the sections that are gone.
fn changed_titles(own: &Bodies, base: Option<&Bodies>) -> Vec<Text> {
    let Some(base) = base else { return own.keys().copied().collect() };
    let changed = own.keys().filter(|title| own.get(*title) != base.get(*title));
    let gone = base.keys().filter(|title| !own.contains_key(*title));
    changed.chain(gone).copied().collect()
}
