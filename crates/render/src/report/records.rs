//! Findings and decisions, each with its status over time and the events that are about it.

use std::collections::{BTreeSet, HashMap};

use planlog_workflow::*;
use serde::Serialize;

use super::track::{Text, Texts, Track, Tracks};

#[derive(Default)]
struct Kind {
    statuses: Tracks<RecordId, &'static str>,
    rows: HashMap<RecordId, Content>,
}

#[derive(Serialize)]
pub struct Row {
    /// Absent if the record has been undone.
    label: Option<Label>,
    #[serde(flatten)]
    content: Content,
    status: Track<Option<&'static str>>,
    /// Event numbers.
    about: BTreeSet<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content {
    Finding {
        severity: Severity,
        text: Text,
        stage: Option<StageKey>,
        #[serde(skip_serializing_if = "Option::is_none")]
        alias: Option<Text>,
    },
    Decision {
        topic: Text,
        text: Text,
        reason: Text,
        stage: Option<StageKey>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        rejected: Vec<Text>,
    },
}

/// An import numbers its findings and its decisions apart, so one id can name one of each.
#[derive(Default)]
pub struct Records {
    findings: Kind,
    decisions: Kind,
}

impl Records {
    /// `only` names the records that may have changed, if that is known.
    pub fn observe(&mut self, n: usize, plan: &Plan, only: Option<&[RecordId]>, texts: &mut Texts) {
        self.findings.observe(
            n,
            &plan.findings,
            only,
            |finding| finding.status(),
            |finding| Content::Finding {
                severity: finding.severity,
                text: texts.add(&finding.text),
                stage: finding.stage.clone(),
                alias: finding.alias.as_deref().map(|alias| texts.add(alias)),
            },
        );
        self.decisions.observe(
            n,
            &plan.decisions,
            only,
            |decision| {
                if decision.superseded_by.is_some() { "superseded" } else { "standing" }
            },
            |Decision { choice, stage, .. }| Content::Decision {
                topic: texts.add(&choice.topic),
                text: texts.add(&choice.chosen),
                reason: texts.add(&choice.reason),
                stage: stage.clone(),
                rejected: texts.all(&choice.rejected),
            },
        );
    }

    pub fn place_of_finding(&self, id: &RecordId) -> Option<usize> {
        self.findings.statuses.0.get_index_of(id)
    }

    /// The findings, and the decisions.
    pub fn finish(self, causes: &Causes) -> (Vec<Row>, Vec<Row>) {
        let plan = causes.plan;
        (
            self.findings.finish(causes, |id| plan.findings.get_index_of(id).map(Label::finding)),
            self.decisions
                .finish(causes, |id| plan.decisions.get_index_of(id).map(Label::decision)),
        )
    }
}

impl Kind {
    fn observe<R>(
        &mut self,
        n: usize,
        all: &indexmap::IndexMap<RecordId, R>,
        only: Option<&[RecordId]>,
        status: impl Fn(&R) -> &'static str,
        mut content: impl FnMut(&R) -> Content,
    ) {
        let known = self.statuses.0.len();
        match only {
            None => self.statuses.set_all(n, all.iter().map(|(id, record)| (id, status(record)))),
            Some(ids) => {
                for (id, record) in ids.iter().filter_map(|id| all.get_key_value(id)) {
                    self.statuses.set(n, id, status(record));
                }
            }
        }
        self.rows.extend(self.statuses.0[known..].keys().map(|id| (*id, content(&all[id]))));
    }

    fn finish(mut self, causes: &Causes, label: impl Fn(&RecordId) -> Option<Label>) -> Vec<Row> {
        let row = |(id, status)| {
            let about = causes.about(id).into_iter().map(|index| index + 1).collect();
            Some(Row { label: label(&id), content: self.rows.remove(&id)?, status, about })
        };
        self.statuses.0.into_iter().filter_map(row).collect()
    }
}
