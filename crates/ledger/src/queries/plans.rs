//! Where plans stand, and what their files hold.

use planlog_store::Access;
use planlog_workflow::*;

use crate::error::{Error, Result};
use crate::log::Reference;
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, PlanStatus, Target};
use crate::queries::graph::{CheckedGraph, Graph};

/// A plan's state and the events that led to it.
pub struct Moment {
    pub name: PlanName,
    pub plan: Plan,
    pub events: Vec<Event>,
}

impl Ledger {
    pub fn status(&self, target: &Target) -> Result<PlanStatus> {
        self.read(target, |reader| {
            if target.at.is_none() {
                reader.warn_of_edited_spec();
            }
            Ok(reader.status_with(reader.log.summary_beside_others(None)?))
        })
    }

    /// Every plan that has such a moment, most recently active first.
    pub fn list(&self, at: Option<&Reference>) -> Result<Vec<PlanStatus>> {
        self.session(Access::Read, |session| {
            let mut plans = Vec::new();
            session.each_plan(|log| {
                let mut reader = PlanReader::new(log)?;
                reader.folder.refresh(&mut reader.log)?;
                reader.log.warn();
                reader.folder.warn_if_held();
                match at.map_or(Ok(()), |at| reader.log.rewind(at)) {
                    Err(error) if error.code() == Code::NotFound => {}
                    rewound => plans.push(rewound.map(|()| reader.status())?),
                }
                Ok(())
            })?;
            plans.sort_by_key(|plan| std::cmp::Reverse(plan.summary.position.updated));
            Ok(plans)
        })
    }

    /// What to do now.
    pub fn next(&self, status: &PlanStatus) -> Result<Next> {
        let summary = &status.summary;
        if let Some(assessment) = Next::assessment(summary)
            && self.env.settings(None)?.assessments
        {
            return Ok(assessment);
        }
        let (mut next, position) = (status.due(), &summary.position);
        if next.due == Due::Review && position.current == position.index_for(Purpose::Premortem) {
            let risks =
                |summary: &Summary| summary.position.triage.as_ref().map(|t| t.risks.clone());
            let is_alike = |other: &PlanStatus| {
                other.summary.high_overlap && risks(&other.summary) == risks(summary)
            };
            if let Some(PlanStatus { name, .. }) = self.list(None)?.into_iter().find(is_alike) {
                next.instruction += &format!(
                    " In {name}, which had the same risks, earlier reviews had covered over 80% of this; consider skipping it."
                );
            }
        }
        Ok(next)
    }

    pub fn plan(&self, target: &Target) -> Result<(PlanName, Plan)> {
        self.read(target, |reader| Ok((reader.name().clone(), reader.log.load()?)))
    }

    /// As [`Self::plan`], with what other worktrees and branches are doing with its units.
    pub fn plan_beside_others(&self, target: &Target) -> Result<(PlanName, Plan, OtherWork)> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            let is_now = target.at.is_none();
            let other = if is_now { reader.log.other_work(&plan)? } else { OtherWork::default() };
            Ok((reader.name().clone(), plan, other))
        })
    }

    pub fn moment(&self, target: &Target) -> Result<Moment> {
        self.read(target, |reader| {
            Ok(Moment {
                name: reader.name().clone(),
                plan: reader.log.load()?,
                events: reader.log.take_events()?,
            })
        })
    }

    /// A file as the log has it. `original` asks for the one that an import replaced.
    pub fn cat(&self, target: &Target, file: &str, original: bool) -> Result<Vec<u8>> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            if !original {
                return reader.folder.expected(&reader.log, &plan, file);
            }
            plan.originals.get(file).and_then(|version| reader.log.blob(version.blob)).ok_or_else(
                || {
                    let hint =
                        format!("The originals that were kept: {}.", list(plan.originals.keys()));
                    Error::new(Code::NotFound, format!("no import replaced {file}"), hint)
                },
            )
        })
    }

    /// The graph of a plan's spec as it is on disk now, or as it was recorded at some moment.
    pub fn graph(&self, target: &Target) -> Result<CheckedGraph> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            let is_there = |name: &&DocName| {
                target.at.is_none() && reader.folder.files.stamp(name.as_str()).is_some()
            };
            let spec = plan
                .position
                .spec_files()
                .iter()
                .rfind(is_there)
                .unwrap_or(&plan.position.spec_file)
                .as_str();
            let on_disk = reader.folder.files.read_document(spec)?.filter(|_| target.at.is_none());
            let bytes =
                on_disk.map_or_else(|| reader.folder.expected(&reader.log, &plan, spec), Ok);
            let preference = plan.position.preference();
            let from_spec = bytes.and_then(|bytes| Graph::of_spec(spec, &bytes, preference));
            match plan.spec.graph {
                Some(WorkGraph { units, checksum: None, .. })
                    if !matches!(from_spec, Ok(Ok(_))) =>
                {
                    self.env.notice(
                        "The spec gives no graph, so this is the one that was imported.".into(),
                    );
                    Ok(Graph::of_units(units, preference))
                }
                _ => from_spec,
            }
        })
    }
}
