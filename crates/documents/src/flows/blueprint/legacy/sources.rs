//! Finds a plan's settings in the several places where people have written them.

use planlog_workflow::Workflow;
use serde_json::Value;

use crate::json::{self, Object};
use crate::markdown::Block;

/// Where a fact about the plan may be found, the most trusted first.
pub struct Sources<'a> {
    /// The top level of `state.json`.
    pub file: &'a Object,
    pub manifest: Option<&'a Object>,
    pub description: &'a [Block<'a>],
    pub workflow: &'a Workflow,
}

impl<'a> Sources<'a> {
    /// The object for one stage under `stages` in `state.json`.
    pub fn stage(&self, key: &str) -> Option<&'a Object> {
        json::child(json::child(self.file, "stages")?, key)
    }

    /// The objects of `state.json` that may hold a setting.
    pub fn in_state(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let describe = self.stage("describe");
        let triages = [Some(self.file), describe].map(|place| json::child(place?, "triage"));
        [Some(self.file), describe].into_iter().chain(triages).flatten()
    }

    /// The objects of the manifest that may hold a setting.
    pub fn in_manifest(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let within = |name| json::child(self.manifest?, name);
        let describe = within("stage_summaries").and_then(|all| json::child(all, "describe"));
        [within("scope"), self.manifest, within("triage"), describe].into_iter().flatten()
    }

    /// The first readable value under one of `names`, in `state.json` or else in the manifest.
    pub fn setting<T>(&self, names: &[&str], read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        self.in_state()
            .chain(self.in_manifest())
            .find_map(|place| json::read_first(place, names, &read))
    }
}
