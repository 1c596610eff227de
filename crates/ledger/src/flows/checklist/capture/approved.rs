//! Keeps a plan that a person has approved: as a new checklist, or as a revision of one.

use std::path::Path;

use planlog_workflow::checklist::{Keeper, keeper, marks, pair_up};
use planlog_workflow::{Code, Flow, Plan, State};

use super::super::list;
use super::naming::name_for;
use super::notes::PlanRef;
use super::revision::Words;
use super::{Capture, is_followed};
use crate::error::Result;
use crate::folder::check_shareable;
use crate::integrations::resolve;
use crate::name::PlanName;
use crate::open::{PlanStatus, Target};
use crate::text::input::lossy_text;
use crate::text::secrets;
use crate::write::{NewPlan, Outcome};

/// How many open checklists a plan is compared with, besides those of its own name.
const MAX_COMPARED: usize = 20;
/// A complete plan that is approved again after this long is work that is to be done anew.
const REPEAT_SECONDS: u64 = 12 * 60 * 60;

/// A plan that a person has approved in a host's plan mode.
pub struct Approval<'a> {
    /// The plan's Markdown.
    pub text: &'a str,
    /// The file in which the host keeps the plan, if it says.
    pub copy: Option<&'a Path>,
    /// The host's id for the agent's turn, or empty.
    pub turn: &'a str,
}

/// The checklist that an approved plan has become.
pub struct Kept {
    /// Where it stands.
    pub status: PlanStatus,
    /// Whether the approval began it.
    pub is_new: bool,
    /// How many tasks it has.
    pub tasks: usize,
    /// Whether each task has a box to tick.
    pub has_boxes: bool,
    /// Whether something that looks like a credential was left out.
    pub is_masked: bool,
}

impl Capture<'_> {
    /// Keeps an approved plan, unless capture is off or the conversation is in a plan with stages.
    pub fn approve(&self, approval: &Approval) -> Result<Option<Kept>> {
        let is_blank = approval.text.trim_start_matches('\u{feff}').trim().is_empty();
        if is_blank || !self.is_on()? || self.is_in_other_workflow()? {
            return Ok(None);
        }
        let text = self.fit_to_share(approval.text);
        let copy = approval.copy.map(resolve);
        let (outcome, is_new) = self.keep(&text, copy.as_deref())?;
        let Outcome { status, plan, .. } = outcome;
        self.take_up(&status, Some(approval.turn));
        if let Some(copy) = &copy {
            self.note_copy(copy, &status, &plan, &text, None)?;
        }
        let units = plan.spec.units();
        Ok(Some(Kept {
            is_new,
            tasks: units.len(),
            has_boxes: units.iter().all(|unit| !marks(&plan, &unit.id).is_empty()),
            is_masked: text.matches(secrets::MASK).count()
                > approval.text.matches(secrets::MASK).count(),
            status,
        }))
    }

    /// The text without credentials, and with this checkout's paths from its top.
    pub(super) fn fit_to_share(&self, text: &str) -> String {
        let text = secrets::mask_with_passwords(text);
        let checkout = self.ledger.checkout();
        // A path as short as `/app` may well be part of another, or of an address.
        if checkout.components().count() <= 2 {
            return text;
        }
        text.replace(&format!("{}{}", checkout.display(), std::path::MAIN_SEPARATOR), "")
    }

    fn is_in_other_workflow(&self) -> Result<bool> {
        let governing = self.ledger.governing(self.conversation)?;
        Ok(governing.is_some_and(|status| {
            let position = &status.summary.position;
            !matches!(position.flow, Flow::Checklist(_)) && !position.paused
        }))
    }

    /// Revises the plan that `text` is a version of, or else begins one, and says which it did.
    fn keep(&self, text: &str, copy: Option<&Path>) -> Result<(Outcome, bool)> {
        let wanted = name_for(text);
        let mut refused = Vec::new();
        loop {
            let plans = self.ledger.list(None)?;
            let earlier = self.earlier_version(&plans, &wanted, text)?;
            let is_free = |name: &PlanName| {
                plans.iter().all(|plan| plan.name != *name) && !refused.contains(name)
            };
            let numbered = (2..).map(|number: usize| wanted.with_suffix(&number.to_string()));
            let mut names = std::iter::once(wanted.clone()).chain(numbered);
            let name = names.find(is_free).expect("some number is free");
            self.check_copy_is_shareable(copy, earlier, &name)?;
            if let Some(status) = earlier {
                let note = copy.and_then(|copy| self.copy_note(copy));
                let note = note.filter(|note| note.plan == PlanRef::to(status));
                let marks = note.map(|note| note.marks).unwrap_or_default();
                return Ok((self.revise(status, text, &marks, Words::OfCopy)?, false));
            }
            let new = NewPlan { from: Some(text.into()), ..NewPlan::default() };
            match self.ledger.create(&name, &self.writer, &new) {
                // A folder may be in the way, or a second hook may just have kept this very plan.
                Err(error) if error.code() == Code::Exists && refused.len() < MAX_COMPARED => {
                    refused.push(name);
                }
                created => return Ok((created?, true)),
            }
        }
    }

    /// Refuses a plan that the host keeps in this checkout, in a file that git ignores.
    fn check_copy_is_shareable(
        &self,
        copy: Option<&Path>,
        earlier: Option<&PlanStatus>,
        name: &PlanName,
    ) -> Result<()> {
        let env = &self.ledger.env;
        let Some(copy) = copy.filter(|copy| copy.starts_with(env.checkout()) && copy.exists())
        else {
            return Ok(());
        };
        let folder = if let Some(status) = earlier {
            status.folder.clone()
        } else {
            let root = self.ledger.workflow(planlog_workflow::checklist::NAME)?.root;
            env.checkout().join(root.as_str()).join(name.as_str())
        };
        check_shareable(env, &folder, copy, &self.writer)
    }

    /// The checklist among `plans` of which `text` is a later version, or the same.
    fn earlier_version<'p>(
        &self,
        plans: &'p [PlanStatus],
        name: &PlanName,
        text: &str,
    ) -> Result<Option<&'p PlanStatus>> {
        let own = self.note().map(|note| note.plan);
        let is_own = |status: &PlanStatus| own == Some(PlanRef::to(status));
        let now = self.ledger.env.now();
        let mut candidates: Vec<_> = plans.iter().filter(|status| is_followed(status)).collect();
        candidates.retain(|status| {
            let position = &status.summary.position;
            let is_over = status.summary.state == State::Complete
                && now.seconds_since(position.updated) > REPEAT_SECONDS;
            keeper(position) == Some(Keeper::Planlog) && (is_own(status) || !is_over)
        });
        candidates.sort_by_key(|it| (!is_own(it), !it.name.as_str().starts_with(name.as_str())));
        for status in candidates.into_iter().take(MAX_COMPARED) {
            let target = Target::now(Some(status.name.clone()));
            let (_, plan) = self.ledger.plan(&target)?;
            if self.is_version_of(status, &plan, text, is_own(status))? {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    /// Whether `text` is a version of `plan`. Less is asked of a plan that `is_own` to the
    /// conversation, and is still open.
    pub(super) fn is_version_of(
        &self,
        status: &PlanStatus,
        plan: &Plan,
        text: &str,
        is_own: bool,
    ) -> Result<bool> {
        if plan.spec.settled.is_none() {
            return Ok(false);
        }
        let target = Target::now(Some(status.name.clone()));
        let kept =
            lossy_text(&self.ledger.cat(&target, plan.position.spec_file.as_str(), false)?);
        let has_same_title = name_for(&kept) == name_for(text);
        let units = list::read(&plan.position, text).reading.units;
        let shared = pair_up(plan, &units).into_iter().flatten().count();
        let counts = [units.len(), plan.spec.units().len()];
        if is_own && status.summary.state != State::Complete {
            return Ok(has_same_title || (shared > 1 && 2 * shared > counts[0].max(counts[1])));
        }
        let shares_work = match counts {
            [0, 0] => kept.split_whitespace().eq(text.split_whitespace()),
            [new, old] => 2 * shared > new.min(old),
        };
        Ok(has_same_title && shares_work)
    }
}
