//! Each document in all of its versions, with what changed in each and why.

use planlog_documents::sections;

use planlog_workflow::{Causes, DocName, Fate, Label, Plan};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

use super::Subject;
use super::markup::to_html;
use super::track::{Text, Texts, Track};
use super::weave::Weave;
use crate::Projection;

#[derive(Default)]
pub struct Documents(BTreeMap<DocName, Document>);

#[derive(Default, Serialize)]
pub struct Document {
    name: Option<Text>,
    versions: Vec<Version>,
    /// An index into `versions`.
    current: Track<Option<usize>>,
    html: Weave<Text>,
    /// Each line with the title of its section. Empty if there is only one version.
    source: Weave<(Text, Text)>,
}

#[derive(Serialize)]
struct Version {
    n: usize,
    revision: u32,
    /// The titles of the sections that differ from the version before.
    sections: BTreeSet<Text>,
    why: Text,
    findings: Vec<Label>,
    /// Git ignores it, or its bytes are lost.
    withheld: bool,
    #[serde(skip)]
    recorded: planlog_workflow::Version,
}

impl Documents {
    /// Takes note of the versions that the event at `index` recorded, which left `plan`.
    pub fn record(&mut self, causes: &Causes, index: usize, plan: &Plan, texts: &mut Texts) {
        let event = &causes.events[index];
        for (name, version) in event.action().and_then(|a| a.documents()).into_iter().flatten() {
            let is_generated = Projection::of(plan, name.as_str()).is_some_and(|p| !p.is_region());
            if is_generated || !name.as_str().to_lowercase().ends_with(".md") {
                continue;
            }
            let versions = &mut self.0.entry(name.clone()).or_default().versions;
            if versions.last().is_some_and(|last| last.recorded.text == version.text) {
                continue;
            }
            let (mut why, findings) = causes.of_change(index, versions.is_empty());
            if causes.timeline.fate(event) != Fate::Stands {
                why += " (this no longer counts)";
            }
            // An import brings the spec's earlier revisions with it.
            let is_first_spec = versions.is_empty() && *name == plan.position.spec_file;
            let earlier = plan
                .spec
                .backups
                .iter()
                .filter(|(_, old)| is_first_spec && old.text != version.text);
            let all = earlier.chain([(&plan.position.revision, version)]);
            versions.extend(all.map(|(&revision, &recorded)| Version {
                n: index + 1,
                revision,
                sections: BTreeSet::new(),
                why: texts.add(&why),
                findings: findings.clone(),
                withheld: false,
                recorded,
            }));
        }
    }

    pub fn observe(&mut self, n: usize, plan: &Plan) {
        for (name, Document { versions, current, .. }) in &mut self.0 {
            let text = plan.document(name.as_str()).map(|version| version.text);
            current
                .set(n, versions.iter().rposition(|version| Some(version.recorded.text) == text));
        }
    }

    /// The spec comes first.
    pub fn finish(self, subject: &Subject, texts: &mut Texts) -> Vec<Document> {
        let mut all = Vec::from_iter(self.0);
        all.sort_by_key(|(name, _)| *name != subject.plan.position.spec_file);
        for (name, Document { name: shown, versions, html, source, .. }) in &mut all {
            *shown = Some(texts.add(name.as_str()));
            let has_changes = versions.len() > 1;
            for (index, version) in versions.iter_mut().enumerate() {
                let Some(text) = subject.texts.get(&version.recorded.blob) else {
                    version.withheld = true;
                    continue;
                };
                html.add(index, &texts.all(to_html(text).lines()));
                if has_changes {
                    let changed = source.add(index, &titled_lines(text, texts));
                    version.sections = changed.into_iter().map(|(title, _)| title).collect();
                }
            }
        }
        all.into_iter().map(|(_, document)| document).collect()
    }
}

/// A section with nothing in it has one empty line, so that it can be seen to come and go.
fn titled_lines(text: &str, texts: &mut Texts) -> Vec<(Text, Text)> {
    let mut lines = Vec::new();
    for section in sections(text) {
        let title = texts.add(&section.title);
        lines.extend(section.body.trim().split('\n').map(|line| (title, texts.add(line))));
    }
    lines
}
