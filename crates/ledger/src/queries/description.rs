//! `report` as Markdown: gathers what a pull request's description says, and writes it.

use std::collections::BTreeSet;
use std::path::Path;

use planlog_documents::decode;
use planlog_render::pull_request::{Change, Description, Subject};
use planlog_workflow::{Code, DocName, list_some};

use crate::error::{Error, Result};
use crate::log::PlanLog;
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};
use crate::queries::plans::Moment;
use crate::queries::report::{Exposure, check_replaceable, ignored_names};
use crate::queries::seals::VerifyOptions;

/// A pull request's description.
pub struct Described {
    /// The plans that it is of.
    pub plans: Vec<PlanStatus>,
    /// Its text, of at most 60,000 characters.
    pub markdown: String,
}

impl Ledger {
    /// Describes the target's plan for a pull request, and writes that to `out` if it is given.
    ///
    /// With `since`, it describes what has changed since that git revision: the plans, unless the
    /// target names one, and the files that no plan accounts for. `out` is treated as in
    /// [`Self::report`].
    pub fn describe(
        &self,
        target: &Target,
        since: Option<&str>,
        out: Option<&Path>,
    ) -> Result<Described> {
        let mut exposure = Exposure::Unseen;
        if let Some(out) = out {
            check_replaceable(out)?;
            exposure = Exposure::of(out)?;
        }
        let (mut plans, change) = match self.change_since(since)? {
            Some((changed, change)) if target.plan.is_none() => (self.shared(&changed)?, change),
            Some((_, change)) => (vec![self.status(target)?], change),
            None => (vec![self.status(target).map_err(offer_since)?], Change::default()),
        };
        if let Some(out) = out
            && exposure != Exposure::Unseen
        {
            let hidden = ignored_names(&plans)?;
            self.withhold(&mut plans, &hidden, out, exposure)?;
        }
        let mut subjects = Vec::new();
        for PlanStatus { name, .. } in &plans {
            let target = Target { plan: Some(name.clone()), at: target.at.clone() };
            subjects.push(self.read(&target, |reader| subject(&mut reader.log))?);
        }
        let checkout = &self.checkout().to_string_lossy();
        let markdown = Description { plans: &subjects, change: &change, checkout }.markdown();
        if let Some(out) = out {
            self.write_page(out, &markdown)?;
        }
        Ok(Described { plans, markdown })
    }

    /// The names of the plans that have changed since a revision, and the rest of that change.
    fn change_since(&self, since: Option<&str>) -> Result<Option<(BTreeSet<PlanName>, Change)>> {
        let options = VerifyOptions { since: since.map(String::from), signers: None };
        let Some(commit) = self.trusted_commit(&options)? else { return Ok(None) };
        let base = self.base_at(commit)?;
        let parts = self.histories(&Target::default(), |history, _| {
            let changed = base.is_behind(history).then(|| history.moment.name.clone());
            (changed, base.accounted_by(history))
        })?;
        let (changed, shares): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let unplanned = self.unplanned_files(&base, shares)?;
        let change = Change { earlier_events: base.events, unplanned };
        Ok(Some((changed.into_iter().flatten().collect(), change)))
    }

    /// The plans of these `names`, most recently active first. One that git ignores is no part of
    /// a pull request, so it is left out.
    fn shared(&self, names: &BTreeSet<PlanName>) -> Result<Vec<PlanStatus>> {
        let mut plans = self.list(None)?;
        plans.retain(|plan| names.contains(&plan.name));
        let hidden = ignored_names(&plans)?;
        if !hidden.is_empty() {
            let names = list_some(&hidden, 8);
            self.env.notice(format!("Left out, since git ignores them: {names}. `-p` names one."));
        }
        plans.retain(|plan| !hidden.contains(&plan.name));
        Ok(plans)
    }
}

fn subject(log: &mut PlanLog) -> Result<Subject> {
    // A description is made to be published, wherever it is written first.
    log.journal.check_can_be_copied()?;
    let Moment { name, plan, events } = Moment::of(log)?;
    let public_text = |document: &DocName| {
        let version = plan.document(document.as_str()).filter(|version| !version.private)?;
        Some(decode(&log.blob(version.blob)?).ok()?.into())
    };
    let introduction = Subject::first_document(&plan).and_then(public_text);
    let spec = public_text(&plan.position.spec_file);
    Ok(Subject { name: name.to_string(), plan, events, introduction, spec })
}

/// Where there are several plans, this command has one more way to choose.
fn offer_since(error: Error) -> Error {
    if error.code() != Code::Ambiguous {
        return error;
    }
    let hint = "Name one with `-p NAME`, or give `--since BASE` for those that changed since BASE.";
    Error::new(Code::Ambiguous, error.to_string(), hint)
}
