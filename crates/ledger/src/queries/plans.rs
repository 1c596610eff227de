//! The basic reads: where plans stand, their state and events, and what their files hold.

use std::cmp::Reverse;

use planlog_store::Access;
use planlog_workflow::{Code, Event, OtherWork, Plan, WorkGraph, list};

use crate::error::{Error, Result};
use crate::log::{PlanLog, Reference};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, PlanStatus, Target};
use crate::queries::graph::{CheckedGraph, Graph};

/// A plan's state at some moment, and the events that led to it.
pub struct Moment {
    /// The plan's name.
    pub name: PlanName,
    /// The state after the last of the events.
    pub plan: Plan,
    /// The events in replay order, so an event's number is its index plus 1.
    pub events: Vec<Event>,
}

impl Moment {
    pub(super) fn of(log: &mut PlanLog) -> Result<Self> {
        Ok(Self { name: log.name().clone(), plan: log.load()?, events: log.take_events()? })
    }
}

impl Ledger {
    /// Where the target's plan stands. For the present moment this is the cheapest read.
    pub fn status(&self, target: &Target) -> Result<PlanStatus> {
        self.read(target, |reader| {
            let summary = reader.log.summary_beside_others(None)?;
            if target.at.is_some() {
                return Ok(reader.status_with(summary));
            }
            let status = reader.status_as_written(summary)?;
            if status.has_unsaved_spec {
                let (spec, save) =
                    (&status.summary.position.spec_file, status.name.command("save"));
                self.env.notice(format!(
                    "{spec} has edits that are not recorded yet; `{save}` records them."
                ));
            }
            Ok(status)
        })
    }

    /// The status of every plan in the checkout, closed ones too, most recently active first. With
    /// `at`, each is as of that moment, and a plan that has no such moment is left out.
    pub fn list(&self, at: Option<&Reference>) -> Result<Vec<PlanStatus>> {
        self.session(Access::Read, |session| {
            let mut plans = Vec::new();
            session.each_plan(|log| {
                let mut reader = PlanReader::new(log)?;
                reader.folder.refresh(&mut reader.log)?;
                reader.log.warn();
                reader.folder.warn_if_held();
                if let Some(at) = at {
                    match reader.log.rewind(at) {
                        Ok(()) => {}
                        Err(error) if error.code() == Code::NotFound => return Ok(()),
                        Err(error) => return Err(error),
                    }
                }
                if at.is_none() && reader.log.summary.position.is_task_list() {
                    plans.push(reader.status_as_written(reader.log.summary.clone())?);
                } else {
                    plans.push(reader.status());
                }
                Ok(())
            })?;
            plans.sort_by_key(|plan| Reverse(plan.summary.position.updated));
            Ok(plans)
        })
    }

    /// The name and the full state of the target's plan.
    pub fn plan(&self, target: &Target) -> Result<(PlanName, Plan)> {
        self.read(target, |reader| Ok((reader.name().clone(), reader.log.load()?)))
    }

    /// As [`Self::plan`], with what other worktrees and branches are doing with the plan's units.
    /// That is empty for an earlier moment.
    pub fn plan_beside_others(&self, target: &Target) -> Result<(PlanName, Plan, OtherWork)> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            let is_now = target.at.is_none();
            let other = if is_now { reader.log.other_work(&plan)? } else { OtherWork::default() };
            Ok((reader.name().clone(), plan, other))
        })
    }

    /// The target's plan, with all of its events up to the target's moment.
    pub fn moment(&self, target: &Target) -> Result<Moment> {
        self.read(target, |reader| Moment::of(&mut reader.log))
    }

    /// The bytes of `file`, named from the plan's folder, as the log has it. With `original`, it is
    /// the hand-kept file of that name that an import replaced.
    pub fn cat(&self, target: &Target, file: &str, original: bool) -> Result<Vec<u8>> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            if !original {
                return reader.folder.expected(&reader.log, &plan, file);
            }
            let kept = plan.originals.get(file).and_then(|version| reader.log.blob(version.blob));
            kept.ok_or_else(|| {
                let hint =
                    format!("The originals that were kept: {}.", list(plan.originals.keys()));
                Error::new(Code::NotFound, format!("no import replaced {file}"), hint)
            })
        })
    }

    /// The graph of a plan's spec as it is on disk now, or as it was recorded at the target's
    /// moment. If the spec gives none, a graph that was imported stands in for it.
    pub fn graph(&self, target: &Target) -> Result<CheckedGraph> {
        let is_now = target.at.is_none();
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            let files = &reader.folder.files;
            let candidates = plan.position.spec_files();
            let present =
                candidates.iter().rfind(|name| is_now && files.stamp(name.as_str()).is_some());
            let spec = present.unwrap_or(&plan.position.spec_file).as_str();
            let bytes = match files.read_document(spec)? {
                Some(on_disk) if is_now => Ok(on_disk),
                _ => reader.folder.expected(&reader.log, &plan, spec),
            };
            let preference = plan.position.preference();
            let from_spec = bytes.and_then(|bytes| Graph::of_plan(&plan, spec, &bytes));
            if matches!(from_spec, Ok(Ok(_))) {
                return from_spec;
            }
            // A recorded graph with no checksum was imported, and not read from a spec.
            let Some(WorkGraph { units, checksum: None, .. }) = plan.spec.graph else {
                return from_spec;
            };
            self.env
                .notice("The spec gives no graph, so this is the one that was imported.".into());
            Ok(Graph::of_units(units, preference))
        })
    }
}
