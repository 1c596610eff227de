//! Findings and decisions, each with its status over time and the events that are about it.

use std::collections::{BTreeSet, HashMap};

use planlog_workflow::{
    Causes, Choice, Decision, Finding, Label, Plan, RecordId, Severity, StageKey,
};
use serde::Serialize;

use super::track::{Text, Texts, Track, Tracks};

/// Every finding that a plan ever had, or every decision.
#[derive(Default)]
struct RecordTable {
    statuses: Tracks<RecordId, &'static str>,
    contents: HashMap<RecordId, Content>,
}

/// A finding or a decision, as the page lists it.
#[derive(Serialize)]
pub(super) struct Row {
    /// Absent if the record has been undone.
    label: Option<Label>,
    #[serde(flatten)]
    content: Content,
    status: Track<Option<&'static str>>,
    /// The numbers of the events that are about the record.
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
        /// Absent if the choice says it already.
        #[serde(skip_serializing_if = "Option::is_none")]
        topic: Option<Text>,
        text: Text,
        reason: Text,
        stage: Option<StageKey>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        rejected: Vec<Text>,
    },
}

/// The two kinds are kept apart, because in an import one id can name a finding and a decision.
#[derive(Default)]
pub(super) struct Records {
    findings: RecordTable,
    decisions: RecordTable,
}

impl Records {
    /// Notes the records' statuses after event `n`. `only` names the records that may have changed,
    /// if that is known.
    pub(super) fn observe(
        &mut self,
        n: usize,
        plan: &Plan,
        only: Option<&[RecordId]>,
        texts: &mut Texts,
    ) {
        self.findings.observe(n, &plan.findings, only, Finding::status, |finding| {
            Content::of_finding(finding, texts)
        });
        self.decisions.observe(n, &plan.decisions, only, decision_status, |decision| {
            Content::of_decision(decision, texts)
        });
    }

    /// A finding's place among the page's findings, which include the undone findings.
    pub(super) fn place_of_finding(&self, id: &RecordId) -> Option<usize> {
        self.findings.statuses.0.get_index_of(id)
    }

    /// The rows of the findings, and the rows of the decisions.
    pub(super) fn finish(self, causes: &Causes) -> (Vec<Row>, Vec<Row>) {
        let plan = causes.plan;
        let findings =
            self.findings.finish(causes, |id| plan.findings.get_index_of(id).map(Label::finding));
        let decisions = self
            .decisions
            .finish(causes, |id| plan.decisions.get_index_of(id).map(Label::decision));
        (findings, decisions)
    }
}

/// Whether a decision's topic is only the start of its choice, as where a document gave no topic.
pub(super) fn repeats_topic(Choice { topic, chosen, .. }: &Choice) -> bool {
    let Some(rest) = chosen.strip_prefix(topic.trim_end_matches('…')) else { return false };
    topic.ends_with('…') || !rest.starts_with(char::is_alphanumeric)
}

fn decision_status(decision: &Decision) -> &'static str {
    if decision.superseded_by.is_some() { "superseded" } else { "standing" }
}

impl Content {
    fn of_finding(finding: &Finding, texts: &mut Texts) -> Self {
        Self::Finding {
            severity: finding.severity,
            text: texts.add(&finding.text),
            stage: finding.stage.clone(),
            alias: texts.add_optional(finding.alias.as_ref()),
        }
    }

    fn of_decision(Decision { choice, stage, .. }: &Decision, texts: &mut Texts) -> Self {
        Self::Decision {
            topic: (!repeats_topic(choice)).then(|| texts.add(&choice.topic)),
            text: texts.add(&choice.chosen),
            reason: texts.add(&choice.reason),
            stage: stage.clone(),
            rejected: texts.add_all(&choice.rejected),
        }
    }
}

impl RecordTable {
    fn observe<R>(
        &mut self,
        n: usize,
        all: &indexmap::IndexMap<RecordId, R>,
        only: Option<&[RecordId]>,
        status: impl Fn(&R) -> &'static str,
        mut content: impl FnMut(&R) -> Content,
    ) {
        let known_before = self.statuses.0.len();
        match only {
            None => self.statuses.set_all(n, all.iter().map(|(id, record)| (id, status(record)))),
            Some(ids) => {
                for (id, record) in ids.iter().filter_map(|id| all.get_key_value(id)) {
                    self.statuses.set(n, id, status(record));
                }
            }
        }
        for id in self.statuses.0[known_before..].keys() {
            self.contents.insert(*id, content(&all[id]));
        }
    }

    fn finish(mut self, causes: &Causes, label: impl Fn(&RecordId) -> Option<Label>) -> Vec<Row> {
        let mut rows = Vec::new();
        for (id, status) in self.statuses.0 {
            let Some(content) = self.contents.remove(&id) else { continue };
            let about = causes.about(id).into_iter().map(|index| index + 1).collect();
            rows.push(Row { label: label(&id), content, status, about });
        }
        rows
    }
}
