//! The change since a base revision: the plans that have a part in it, and the files that have no plan.

use std::collections::{BTreeMap, HashSet};

use planlog_format::{Entry, EventId};
use planlog_workflow::{Accounted, ChangeAction, Code, Delivered};

use crate::env::git::Git;
use crate::env::tree::without_planlogs;
use crate::error::{Error, Result};
use crate::log::chain_of;
use crate::open::{Ledger, Target};
use crate::queries::histories::History;
use crate::queries::plans::Moment;
use crate::queries::report::is_report;

/// The revision that a change is compared with.
pub(super) struct Base {
    pub commit: String,
    /// The ids of the events in all of its journals.
    pub events: HashSet<EventId>,
}

impl Base {
    /// Whether the event came after the base.
    pub fn lacks(&self, event: EventId) -> bool {
        !self.events.contains(&event)
    }

    /// Whether the plan is in the checkout, and has an event that the base lacks.
    pub fn is_behind(&self, history: &History) -> bool {
        !history.is_gone && history.moment.events.iter().any(|event| self.lacks(event.id()))
    }

    /// The files that a plan's work since the base accounts for. A plan that is not in the
    /// checkout accounts for none, since its code is not here either.
    pub fn accounted_by(&self, history: &History) -> Accounted {
        if history.is_gone {
            return Accounted::default();
        }
        let Moment { plan, events, .. } = &history.moment;
        Delivered::of(plan, events).accounted(|event| self.lacks(event))
    }
}

impl Ledger {
    /// The base that `commit` is.
    pub(super) fn base_at(&self, commit: String) -> Result<Base> {
        let mut events = HashSet::new();
        for journal in self.journals_at(&commit)? {
            events.extend(chain_of(&journal.segments).entries.iter().map(Entry::id));
        }
        Ok(Base { commit, events })
    }

    /// What each plan accounts for, as the plans are now.
    pub(super) fn accounted_since(&self, base: &Base) -> Result<Vec<Accounted>> {
        self.histories(&Target::default(), |history, _| base.accounted_by(history))
    }

    /// The files that have changed since the branch left `base`, and that none of the plans'
    /// `shares` accounts for. They are in the order of their paths.
    pub(super) fn unplanned_files(
        &self,
        base: &Base,
        shares: Vec<Accounted>,
    ) -> Result<Vec<(String, ChangeAction)>> {
        let mut accounted = Accounted::default();
        for share in shares {
            accounted.add(share);
        }
        let files = self.files_changed_since(base)?;
        let paths = without_planlogs(self.checkout(), files.keys().cloned());
        let unaccounted = paths.filter(|path| !accounted.covers(path));
        Ok(unaccounted.map(|path| (path.clone(), files[&path])).collect())
    }

    fn files_changed_since(&self, base: &Base) -> Result<BTreeMap<String, ChangeAction>> {
        let checkout = &self.env.repo.checkout;
        let git = Git::at(checkout).fetching();
        let Some(start) = git.merge_base(&base.commit)? else {
            let message = "what this branch has changed is unknown, \
                           as git finds no commit that it shares with the base";
            let hint =
                "In a shallow clone, run `git fetch --unshallow`. Otherwise name another base.";
            return Err(Error::new(Code::NotFound, message, hint));
        };
        let mut files = git.tracked_changes_since(&start)?;
        for path in git.untracked_files()? {
            if !is_report(&checkout.join(&path)) {
                // If git calls the file deleted, it has only left the index.
                let action = files.entry(path).and_modify(|action| *action = ChangeAction::Modify);
                action.or_insert(ChangeAction::Create);
            }
        }
        Ok(files)
    }
}
