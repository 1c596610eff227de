//! What `setup` did.

use planlog_hosts::{FileOutcome, Host, SetupReport};
use serde_json::{Value, json};

use super::columns::{pad, widest};
use super::merged;
use crate::screen::{DIM, GOOD, Screen, WARN};

const NOTHING_TO_REMOVE: &str = "There was nothing to remove.";

/// The flags that `setup` was given, and what came of them.
pub struct Done {
    pub host: Host,
    pub remove: bool,
    pub dry_run: bool,
    pub report: SetupReport,
}

impl Done {
    pub fn json(&self) -> Value {
        let Self { host, remove, dry_run, report } = self;
        let changed = self.is_change();
        let head =
            json!({ "host": host, "remove": remove, "dry_run": dry_run, "changed": changed });
        merged(head, json!(report))
    }

    pub fn text(&self, screen: &mut Screen) {
        files(screen, &self.report, self.dry_run);
        warnings(screen, &self.report);
        let conclusion = match (self.is_change(), self.remove) {
            (false, false) => "planlog is already set up.",
            (false, true) => NOTHING_TO_REMOVE,
            (true, _) if self.dry_run => "Nothing was changed.",
            (true, false) => self.host.next_step(),
            (true, true) => "Removed. The plans are as they were.",
        };
        screen.blank().line(conclusion);
    }

    pub fn is_change(&self) -> bool {
        self.report.files.iter().any(|file| file.outcome != FileOutcome::Unchanged)
    }
}

/// What was done for each of the hosts that were found.
pub fn each_host(screen: &mut Screen, all: &[Done]) {
    for done in all {
        done.text(screen.heading(done.host));
    }
    if all.is_empty() {
        screen.line(NOTHING_TO_REMOVE);
    }
}

fn files(screen: &mut Screen, report: &SetupReport, dry_run: bool) {
    let path_width = widest(report.files.iter().map(|file| file.path));
    for file in &report.files {
        let (style, done, planned) = match file.outcome {
            FileOutcome::Created => (GOOD, "created", "would create"),
            FileOutcome::Updated => (GOOD, "updated", "would update"),
            FileOutcome::Deleted => (GOOD, "deleted", "would delete"),
            FileOutcome::Unchanged => (DIM, "unchanged", "unchanged"),
        };
        let what = if dry_run { format!("{planned:<14}") } else { format!("{done:<11}") };
        screen.styled(style, what);
        screen.text(format!("{}  ", pad(file.path, path_width))).styled(DIM, file.holds).end();
    }
}

fn warnings(screen: &mut Screen, report: &SetupReport) {
    for warning in &report.warnings {
        screen.blank().styled(WARN, "warning: ").line(warning);
    }
    if !report.leftovers.is_empty() {
        screen.heading("These still write a plan's state files by hand");
        for leftover in &report.leftovers {
            screen.line(format!("  {}:{}  {}", leftover.path, leftover.line, leftover.writes));
        }
        screen
            .line("planlog generates those files and undoes such edits. Retire or rewrite these.");
    }
}
