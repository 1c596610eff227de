//! The success criteria over time: as the spec states them, and then as a verifier found them.

use planlog_documents::success_criteria;
use planlog_format::BlobHash;
use planlog_workflow::{Attainment, CriterionResult, Plan};
use serde::Serialize;

use super::Subject;
use super::track::{Text, Texts, Track};

#[derive(Default)]
pub(super) struct Criteria {
    pub track: Track<Vec<Criterion>>,
    /// The version of the spec that was last read, and the criteria that it states.
    version: Option<BlobHash>,
    stated: Vec<Text>,
}

#[derive(PartialEq, Serialize)]
pub(super) struct Criterion {
    text: Text,
    /// The verifier's result and its evidence. Absent if there has been no verifier.
    result: Option<(Attainment, Text)>,
}

impl Criteria {
    /// Notes the criteria after event `n`.
    pub(super) fn observe(&mut self, n: usize, plan: &Plan, subject: &Subject, texts: &mut Texts) {
        let mut criteria = Vec::new();
        for CriterionResult { criterion, result, evidence } in &plan.criteria {
            let result = Some((*result, texts.add(evidence)));
            criteria.push(Criterion { text: texts.add(criterion), result });
        }
        if criteria.is_empty() {
            let version = plan.spec.settled.map(|version| version.blob);
            if version != self.version {
                let spec = version.and_then(|blob| subject.texts.get(&blob));
                self.stated = texts.add_all(success_criteria(spec.map_or("", String::as_str)));
                self.version = version;
            }
            criteria.extend(self.stated.iter().map(|&text| Criterion { text, result: None }));
        }
        self.track.set(n, criteria);
    }
}
