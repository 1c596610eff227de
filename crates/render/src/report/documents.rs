//! Each document in all of its versions, with what changed in each and why.

use std::collections::{BTreeMap, HashMap};

use planlog_documents::sections;
use planlog_workflow::{Causes, DocName, Event, Fate, Label, Plan};
use serde::Serialize;

use super::Subject;
use super::line_history::LineHistory;
use super::markup::to_html;
use super::track::{Text, Texts, Track};
use crate::FileTable;

#[derive(Default)]
pub struct Documents(BTreeMap<DocName, Document>);

#[derive(Default, Serialize)]
pub struct Document {
    name: Option<Text>,
    versions: Vec<Version>,
    /// An index into `versions`.
    current: Track<Option<usize>>,
    html: LineHistory<Text>,
    /// Each line with the title of its section. Empty if there is only one version.
    source: LineHistory<(Text, Text)>,
    /// The version that the author of the event at hand had.
    #[serde(skip)]
    had: Option<usize>,
}

#[derive(Serialize)]
struct Version {
    n: usize,
    revision: u32,
    /// The version that it was made from. After a merge or an undo, that is not the one before it.
    base: Option<usize>,
    /// Each section that differs from the base, with the version that brought that change.
    sections: Vec<(Text, usize)>,
    why: Text,
    findings: Vec<Label>,
    /// Git ignores it, or its bytes are lost.
    withheld: bool,
    #[serde(skip)]
    recorded: planlog_workflow::Version,
    #[serde(skip)]
    stands: bool,
}

/// The lines of each section, by its title.
type Bodies = indexmap::IndexMap<Text, Vec<Text>>;

impl Documents {
    /// `before` is the plan that the author of `event` had.
    pub fn prepare(&mut self, event: &Event, before: &Plan) {
        for (name, _) in recorded_in(event) {
            if let Some(document) = self.0.get_mut(name) {
                document.had = document.version_in(before, name);
            }
        }
    }

    /// Takes note of the versions that the event at `index` recorded, which left `plan`.
    pub fn record(&mut self, causes: &Causes, index: usize, plan: &Plan, texts: &mut Texts) {
        let event = &causes.events[index];
        for (name, version) in recorded_in(event) {
            let is_generated = FileTable::of(&plan.position)
                .projection(name.as_str())
                .is_some_and(|p| !p.is_region());
            if is_generated || !name.as_str().to_lowercase().ends_with(".md") {
                continue;
            }
            let Document { versions, had, .. } = self.0.entry(name.clone()).or_default();
            if had.is_some_and(|had| versions[had].recorded.text == version.text) {
                continue;
            }
            let (mut why, findings) = causes.of_change(index, versions.is_empty());
            let stands = causes.timeline.fate(event) == Fate::Stands;
            if !stands {
                why += " (this no longer counts)";
            }
            // An import brings the spec's earlier revisions with it.
            let is_first_spec = versions.is_empty() && *name == plan.position.spec_file;
            let earlier = plan
                .spec
                .backups
                .iter()
                .filter(|(_, old)| is_first_spec && old.text != version.text);
            for (&revision, &recorded) in earlier.chain([(&plan.position.revision, version)]) {
                versions.push(Version {
                    n: index + 1,
                    revision,
                    base: had.replace(versions.len()),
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

    pub fn observe(&mut self, n: usize, plan: &Plan) {
        for (name, document) in &mut self.0 {
            document.current.set(n, document.version_in(plan, name));
        }
    }

    /// What says most about the plan comes first.
    pub fn finish(self, subject: &Subject, texts: &mut Texts) -> Vec<Document> {
        let position = &subject.plan.position;
        let staged = position.stages.iter().rev().flat_map(|stage| &stage.def.documents);
        let specs = [&position.spec_file].into_iter().chain(position.spec_files().iter().rev());
        let leading = specs.chain(staged).map(DocName::as_str);
        let leading: Vec<_> = leading.chain(["ROADMAP.md"]).collect();
        let mut all = Vec::from_iter(self.0);
        all.sort_by_key(|(name, _)| leading.iter().take_while(|n| **n != name.as_str()).count());
        for (name, document) in &mut all {
            document.name = Some(texts.add(name.as_str()));
            document.trace_lines(subject, texts);
        }
        all.into_iter().map(|(_, document)| document).collect()
    }
}

impl Document {
    fn version_in(&self, plan: &Plan, name: &DocName) -> Option<usize> {
        let text = plan.document(name.as_str())?.text;
        self.versions.iter().rposition(|version| version.recorded.text == text)
    }

    fn trace_lines(&mut self, subject: &Subject, texts: &mut Texts) {
        let has_changes = self.versions.len() > 1;
        let mut bodies = vec![Bodies::new(); self.versions.len()];
        // For each section, the last version that changed it and still counts.
        let mut authors = HashMap::<Text, usize>::new();
        for (index, version) in self.versions.iter_mut().enumerate() {
            let Some(text) = subject.texts.get(&version.recorded.blob) else {
                version.withheld = true;
                continue;
            };
            self.html.add(index, &texts.all(to_html(text).lines()));
            if !has_changes {
                continue;
            }
            bodies[index] = bodies_of(text, texts);
            let (own, base) = (&bodies[index], version.base.map(|base| &bodies[base]));
            let lines = own.iter().flat_map(|(title, body)| body.iter().map(|l| (*title, *l)));
            self.source.add(index, &Vec::from_iter(lines));

            let gone = base.into_iter().flat_map(Bodies::keys).filter(|t| !own.contains_key(*t));
            for title in own.keys().chain(gone) {
                if own.get(title) == base.and_then(|base| base.get(title)) {
                    continue;
                }
                // Whoever merges two edits records them again, and is not their author.
                let earlier = authors.get(title).copied();
                let author = earlier.filter(|&e| bodies[e].get(title) == own.get(title));
                let author = author.unwrap_or(index);
                version.sections.push((*title, author));
                authors.extend(version.stands.then_some((*title, author)));
            }
        }
    }
}

fn recorded_in(event: &Event) -> impl Iterator<Item = (&DocName, &planlog_workflow::Version)> {
    event.action().and_then(|action| action.documents()).into_iter().flatten()
}

/// A section with nothing in it has one empty line, so that it can be seen to come and go.
fn bodies_of(text: &str, texts: &mut Texts) -> Bodies {
    let each = sections(text).into_iter();
    each.map(|s| {
        (
            texts.add(&s.title),
            texts.all(s.body.trim().split('\n').map(|line| line.trim_end_matches('\r'))),
        )
    })
    .collect()
}
