//! The sections on what was built: the units with their files and checks, and the criteria.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use planlog_documents::success_criteria;
use planlog_workflow::{
    Attainment, Audit, ChangeAction, Check, CriterionResult, Evidence, Unbuilt, Unit, UnitStatus,
    count, list, list_some, quote,
};

use super::outline::{LONG_CHARS, SHORT_CHARS, Source};
use super::{FileRows, NAME_CHARS, Section};
use crate::delivery::Delivery;

/// How many files, or folders of files, are named for one piece of work.
const FILES: usize = 6;

/// What the log has on one unit, or on the work outside any.
#[derive(Default)]
struct Work<'a> {
    /// The evidence of each time that it was finished.
    evidence: Vec<Evidence>,
    /// The last run of its check.
    check: Option<&'a Check>,
    /// Whether the change that is described has a part in it.
    is_new: bool,
}

/// What some work did to one file.
#[derive(Default)]
struct FileFate {
    added_lines: usize,
    is_deleted: bool,
}

impl Source<'_> {
    pub(super) fn work(&self) -> Section {
        let mut by_unit = self.work_by_unit();
        let unbuilt: HashMap<_, _> =
            self.delivered.unbuilt().into_iter().map(|(unit, why)| (&unit.id, why)).collect();
        let mut units: Vec<_> = self.plan.spec.units().iter().collect();
        // If the list is cut short, what is missing matters most.
        units.sort_by_key(|unit| !unbuilt.contains_key(&unit.id));

        let mut items = Vec::new();
        for unit in units {
            let work = by_unit.remove(&Some(unit.id.as_str()));
            let unbuilt = unbuilt.get(&unit.id).copied();
            if unbuilt.is_some() || work.as_ref().is_none_or(|work| work.is_new) {
                items.push(self.unit(unit, unbuilt, &work.unwrap_or_default()));
            }
        }
        for (id, work) in by_unit {
            let Some(files) = self.files(&work.evidence) else { continue };
            items.push(match id {
                Some(id) => {
                    let id = self.quoter.prose(id, NAME_CHARS);
                    format!("**{id}**, which the plan no longer has: {files}")
                }
                None if self.plan.work.units.is_empty() => format!("**Changed:** {files}"),
                None => format!("**Outside any unit:** {files}"),
            });
        }
        Section { room: 4, ..self.section("Work", items, "graph") }
    }

    /// What quietly changed in a list of tasks, which its last version does not show.
    pub(super) fn changes_to_tasks(&self) -> Section {
        let mut items = Vec::new();
        if self.plan.position.is_task_list() {
            for seen in Audit::of(self.plan, self.events).observations {
                if seen.concern.is_about_tasks() && self.is_new(self.events[seen.event].id()) {
                    items.push(self.quoter.prose(&seen.detail, 2 * LONG_CHARS));
                }
            }
        }
        self.section("Changes to the plan", items, "audit")
    }

    /// The work outside any unit has no key.
    fn work_by_unit(&self) -> BTreeMap<Option<&str>, Work<'_>> {
        let mut by_unit = BTreeMap::<_, Work>::new();
        for Delivery { index, unit, evidence, check } in Delivery::all(&self.delivered) {
            let work = by_unit.entry(unit).or_default();
            work.check = check;
            if self.is_new(self.events[index].id()) {
                work.is_new = true;
                work.evidence.extend(evidence);
            }
        }
        by_unit
    }

    fn unit(&self, unit: &Unit, unbuilt: Option<Unbuilt>, work: &Work) -> String {
        let id = self.quoter.prose(&unit.id, NAME_CHARS);
        let awaits_approval = matches!(
            self.plan.unit_status(&unit.id),
            UnitStatus::AwaitingApproval | UnitStatus::Deferred
        );
        let mut item = match unbuilt {
            // A task in a list is known by its words, and its id says nothing to a reviewer.
            _ if self.plan.position.is_task_list() && !unit.description.is_empty() => {
                if unbuilt.is_some() { "**Open:**" } else { "Done:" }.into()
            }
            Some(why) => format!("**{id} {why}:**"),
            None if awaits_approval => format!("**{id} awaits approval:**"),
            None => format!("**{id}:**"),
        };
        item += &format!(" {}", self.quoter.prose(&unit.description, SHORT_CHARS));

        let mut lines = Vec::new();
        if let Some(files) = self.files(&work.evidence) {
            lines.push(files);
        } else if work.evidence.iter().any(|evidence| evidence.changed_nothing) {
            lines.push("**Changed no file**".into());
        } else if !unit.files.is_empty() {
            lines.push(format!("Planned: {}", self.paths(&unit.files)));
        }
        let outside: BTreeSet<_> = work.evidence.iter().flat_map(|it| &it.outside).collect();
        if !outside.is_empty() {
            lines.push(format!("**Not among its planned files:** {}", self.paths(outside)));
        }
        if let Some(last) = work.evidence.last().filter(|last| !last.missing.is_empty()) {
            lines.push(format!("**Never made:** {}", self.paths(&last.missing)));
        }
        if work.check.is_some() || unbuilt.is_none() {
            lines.extend(self.check(unit, work.check));
        }
        for line in lines {
            item += &format!("\n  - {line}");
        }
        item
    }

    /// Absent if the plan gives the unit no check, and none was run.
    fn check(&self, unit: &Unit, run: Option<&Check>) -> Option<String> {
        let Some(Check { command, failure, .. }) = run else {
            let command = self.quoter.code(&unit.verification.as_ref()?.command, LONG_CHARS);
            return Some(format!("**Check not run:** {command}"));
        };
        let command = self.quoter.code(command, LONG_CHARS);
        Some(match failure {
            Some(how) => {
                format!("**Check failed:** {command} ({})", self.quoter.prose(how, SHORT_CHARS))
            }
            None => format!("Check passed: {command}"),
        })
    }

    /// The files that some work changed, with the lines that it added. Absent if there are none.
    fn files(&self, evidence: &[Evidence]) -> Option<String> {
        let mut fates = BTreeMap::<&str, FileFate>::new();
        for evidence in evidence {
            for path in &evidence.files {
                fates.entry(path).or_default();
            }
            for change in &evidence.changes {
                let fate = fates.entry(&change.path).or_default();
                fate.added_lines = fate.added_lines.saturating_add(change.added);
                fate.is_deleted = change.action == ChangeAction::Delete;
            }
        }
        if fates.is_empty() {
            return None;
        }
        let (paths, fates): (Vec<_>, Vec<_>) = fates.into_iter().unzip();
        let FileRows { rows, left_out } = FileRows::of(&paths, FILES);
        let mut line = list(rows.iter().map(|row| {
            let path = self.quoter.code(row.path, NAME_CHARS);
            match row.files[..] {
                [only] if fates[only].is_deleted => format!("{path} (deleted)"),
                [only] if fates[only].added_lines > 0 => {
                    format!("{path} (+{})", fates[only].added_lines)
                }
                [_] => path,
                _ => format!("{path} ({})", count(row.files.len(), "file")),
            }
        }));
        let more = evidence.iter().fold(left_out, |sum, it| sum.saturating_add(it.unlisted));
        if more > 0 {
            line += &format!(" and {more} more");
        }
        Some(line)
    }

    fn paths<'p>(&self, paths: impl IntoIterator<Item = &'p String>) -> String {
        list_some(paths.into_iter().map(|path| self.quoter.code(path, NAME_CHARS)), FILES)
    }

    pub(super) fn unit_figures(&self) -> Option<String> {
        if let Some(tasks) = self.plan.task_figures() {
            return Some(tasks.to_string());
        }
        let all = self.plan.spec.units().len();
        if all == 0 {
            return None;
        }
        Some(format!("{} of {} built", all - self.delivered.unbuilt().len(), count(all, "unit")))
    }

    /// The last verifier's results, those that fall short first. With no verifier, it is the
    /// criteria that the spec states.
    pub(super) fn criteria(&self, spec: Option<&str>) -> Section {
        let mut results: Vec<_> = self.plan.criteria.iter().enumerate().collect();
        if results.is_empty() {
            let stated = spec.map(success_criteria).unwrap_or_default();
            let items =
                stated.iter().map(|text| self.quoter.paragraph(text, SHORT_CHARS)).collect();
            let command = format!("cat {}", quote(self.plan.position.spec_file.as_str()));
            return self.section("Success criteria, not verified", items, &command);
        }
        results.sort_by_key(|(_, criterion)| criterion.result == Attainment::Met);
        let mut items = Vec::new();
        for (index, CriterionResult { criterion, result, evidence }) in results {
            let name = CriterionResult::name(index);
            let (verdict, limit) = match result {
                Attainment::Met => (format!("**{name}** met"), SHORT_CHARS),
                Attainment::Unmet => (format!("**{name} not met**"), LONG_CHARS),
                Attainment::Unknown => (format!("**{name} not shown to be met**"), LONG_CHARS),
            };
            let mut item = verdict;
            if !criterion.is_empty() {
                item += &format!(": {}", self.quoter.sentence(criterion, limit));
            }
            if *result != Attainment::Met && !evidence.is_empty() {
                item += &format!(" *Seen:* {}", self.quoter.sentence(evidence, LONG_CHARS));
            }
            items.push(item);
        }
        self.section("Success criteria", items, "log")
    }

    pub(super) fn criteria_figures(&self) -> Option<String> {
        let all = &self.plan.criteria;
        let met = all.iter().filter(|criterion| criterion.result == Attainment::Met).count();
        let noun = if all.len() == 1 { "criterion" } else { "criteria" };
        if all.is_empty() { None } else { Some(format!("{met} of {} {noun} met", all.len())) }
    }
}
