//! Reads. None of them changes a file in a plan's folder.

use std::path::PathBuf;

use planlog_render::Projection;
use planlog_store::Access;
use planlog_workflow::*;

use crate::files::parts;
use crate::open::Open;
use crate::{Error, Graph, Ledger, PlanName, Reference, Result, facts};

/// Which plan a read is about, and at which moment.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub plan: Option<PlanName>,
    pub at: Option<Reference>,
}

impl Target {
    pub fn now(plan: Option<PlanName>) -> Self {
        Self { plan, at: None }
    }
}

/// Where a plan stands.
#[derive(Clone, Debug)]
pub struct Standing {
    pub name: PlanName,
    pub folder: PathBuf,
    /// A dual plan's memory folder, if it is outside.
    pub memory: Option<PathBuf>,
    pub summary: Summary,
}

/// A plan's state and the events that led to it.
pub struct Moment {
    pub name: PlanName,
    pub plan: Plan,
    pub events: Vec<Event>,
}

impl Ledger {
    pub fn standing(&self, target: &Target) -> Result<Standing> {
        self.read_now(target, |open| {
            match &target.at {
                Some(at) => _ = open.state_at(at)?,
                None => open.warn_of_edited_spec(),
            }
            Ok(open.standing())
        })
    }

    /// Every plan that has such a moment, most recently active first.
    pub fn list(&self, at: Option<&Reference>) -> Result<Vec<Standing>> {
        self.session(Access::Read, |session| {
            let mut plans = Vec::new();
            session.each_plan(|mut open| {
                open.warn();
                match at.map_or(Ok(()), |at| open.state_at(at).map(drop)) {
                    Err(error) if error.0.code == Code::NotFound => {}
                    rewound => plans.push(rewound.map(|()| open.standing())?),
                }
                Ok(())
            })?;
            plans.sort_by_key(|plan| std::cmp::Reverse(plan.summary.position.updated));
            Ok(plans)
        })
    }

    /// What to do now.
    pub fn next(&self, standing: &Standing) -> Result<Next> {
        let summary = &standing.summary;
        if let Some(assessment) = Next::assessment(summary)
            && self.settings(None)?.assessments
        {
            return Ok(assessment);
        }
        let (mut next, position) = (standing.due(), &summary.position);
        if next.due == Due::Review && position.current == position.index_for(Purpose::Premortem) {
            let risks =
                |summary: &Summary| summary.position.triage.as_ref().map(|t| t.risks.clone());
            let is_alike = |other: &Standing| {
                other.summary.high_overlap && risks(&other.summary) == risks(summary)
            };
            if let Some(Standing { name, .. }) = self.list(None)?.into_iter().find(is_alike) {
                next.instruction += &format!(
                    " In {name}, which had the same risks, earlier reviews had covered over 80% of this; consider skipping it."
                );
            }
        }
        Ok(next)
    }

    pub fn plan(&self, target: &Target) -> Result<(PlanName, Plan)> {
        self.read_now(target, |open| {
            let plan = if let Some(at) = &target.at { open.state_at(at) } else { open.load() };
            Ok((open.name.clone(), plan?))
        })
    }

    pub fn moment(&self, target: &Target) -> Result<Moment> {
        self.read(target, |open| {
            Ok(Moment { name: open.name.clone(), plan: open.load()?, events: open.take_events()? })
        })
    }

    /// A file as the log has it. `original` asks for the one that an import replaced.
    pub fn cat(&self, target: &Target, file: &str, original: bool) -> Result<Vec<u8>> {
        self.read(target, |open| {
            let plan = open.load()?;
            if !original {
                return open.file(&plan, file);
            }
            plan.originals.get(file).and_then(|version| open.blob(version.blob)).ok_or_else(|| {
                let hint =
                    format!("The originals that were kept: {}.", list(plan.originals.keys()));
                Error::new(Code::NotFound, format!("no import replaced {file}"), hint)
            })
        })
    }

    /// The graph of a plan's spec as it is on disk now, or as it was recorded at some moment.
    pub fn graph(&self, target: &Target) -> Result<crate::Ordered> {
        self.read(target, |open| {
            let plan = open.load()?;
            let is_there =
                |name: &&DocName| target.at.is_none() && open.folder.stamp(name.as_str()).is_some();
            let spec = plan
                .position
                .spec_files()
                .iter()
                .rfind(is_there)
                .unwrap_or(&plan.position.spec_file)
                .as_str();
            let on_disk = open.folder.read_document(spec)?.filter(|_| target.at.is_none());
            let bytes = on_disk.map_or_else(|| open.file(&plan, spec), Ok);
            let preference = plan.position.preference();
            let from_spec = bytes.and_then(|bytes| Graph::of_spec(spec, &bytes, preference));
            match plan.spec.graph {
                Some(WorkGraph { units, checksum: None, .. })
                    if !matches!(from_spec, Ok(Ok(_))) =>
                {
                    self.notice(
                        "The spec gives no graph, so this is the one that was imported.".into(),
                    );
                    Ok(Graph::of_units(units, preference))
                }
                _ => from_spec,
            }
        })
    }

    pub(crate) fn read<T>(
        &self,
        target: &Target,
        look: impl Fn(&mut Open) -> Result<T>,
    ) -> Result<T> {
        self.read_now(target, |open| {
            target.at.iter().try_for_each(|at| open.rewind(at))?;
            look(open)
        })
    }

    /// Leaves the target's moment to `look`.
    fn read_now<T>(&self, target: &Target, look: impl Fn(&mut Open) -> Result<T>) -> Result<T> {
        self.session(Access::Read, |session| {
            let mut open = session.select(target.plan.as_ref())?;
            open.warn();
            let seen = look(&mut open);
            session.store().check()?;
            seen.map_err(|error| error.about(&open.name))
        })
    }
}

impl Open<'_, '_> {
    pub fn standing(&self) -> Standing {
        Standing {
            name: self.name.clone(),
            folder: self.folder.path().into(),
            memory: self.folder.mounted().map(PathBuf::from),
            summary: self.cache.summary.clone(),
        }
    }

    /// A generated file or a document, as it should be for `plan`.
    pub fn file(&mut self, plan: &Plan, file: &str) -> Result<Vec<u8>> {
        let projections = Projection::all(plan);
        let recorded = plan.document(file).map(|version| self.blob(version.blob));
        let bytes = match Projection::of(plan, file).filter(|p| projections.contains(p)) {
            Some(projection) if projection.is_region() => {
                let region = self.render(plan, projection)?.unwrap_or_default();
                let parts = parts(file, &recorded.flatten().unwrap_or_default())?;
                Some(parts.around(&String::from_utf8_lossy(&region)).into())
            }
            Some(projection) => self.render(plan, projection)?,
            None => recorded.ok_or_else(|| {
                let generated = projections.iter().map(|projection| projection.file_name());
                let known: std::collections::BTreeSet<_> =
                    plan.documents.keys().map(DocName::to_string).chain(generated).collect();
                let hint = format!(
                    "It has {}. `planlog save` records a new document.",
                    list_some(known, 20)
                );
                Error::new(Code::NotFound, format!("the log has no version of {file}"), hint)
            })?,
        };
        bytes.ok_or_else(|| {
            let message =
                format!("the recorded bytes for {file} are in neither the store nor the folder");
            Error::new(
                Code::Damaged,
                message,
                "`planlog verify` names the blob, which git may still have.",
            )
        })
    }

    fn warn_of_edited_spec(&self) {
        let Some(settled) = self.cache.summary.settled_spec else { return };
        let spec = self.cache.summary.position.spec_file.as_str();
        if self.is_untouched(spec) || self.cache.summary.state.is_closed() {
            return;
        }
        let Ok(Some(bytes)) = self.folder.read_document(spec) else { return };
        if facts::text_hash(&bytes) != settled {
            let save = self.name.command("save");
            self.session.ledger.notice(format!(
                "{spec} has edits that are not recorded yet; `{save}` records them."
            ));
        }
    }
}
