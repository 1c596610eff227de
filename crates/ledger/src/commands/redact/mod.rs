//! Removes a string from everything that planlog keeps, and records that it did.
//!
//! The store is replaced first, in one step. If the command is interrupted after that, every
//! command warns that the journal still holds the text, and running it again finishes the files.

mod folders;
mod record;
mod replacements;
mod rivals;

use planlog_store::{Access, Folder};
use planlog_workflow::Code;
use serde::Serialize;

use self::replacements::Replacements;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::log::{Found, Listing, Session, Trust};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader};
use crate::text::patterns::Patterns;
use crate::write::{Transaction, check_expectation};

pub(super) use self::record::{complete_redactions, redaction_events, unvouched};

/// Where a string was, and is no longer.
#[derive(Debug, Default, Serialize)]
pub struct Redacted {
    /// The names of the plans whose events or recorded documents held the string.
    pub plans: Vec<String>,
    /// How many versions of events were replaced.
    pub events: usize,
    /// How many recorded versions of documents and replies were replaced.
    pub blobs: usize,
    /// The other files that held the string, and were changed or removed. Each is named as
    /// [`Ledger::display`] gives it.
    pub files: Vec<String>,
}

impl Ledger {
    /// Masks `secret` in every plan: in the store, in the journals and in the plans' other files.
    /// Each plan that it changes gets an event that records this, with `reason`. Git's history and
    /// other worktrees' files are left as they are.
    ///
    /// `name` only says which plan [`Writer::expect`] is about. The call is refused, with nothing
    /// changed, if the text is part of a name, an id or one of the workflow's own words. After
    /// [`ErrorKind::PartlyRedacted`](crate::ErrorKind::PartlyRedacted), call it again.
    pub fn redact(
        &self,
        name: Option<&PlanName>,
        secret: &str,
        reason: Option<&str>,
        writer: &Writer,
    ) -> Result<Redacted> {
        let patterns = Patterns::new(secret)?;
        let writer = writer.unkeyed();
        let reason =
            reason.map(|reason| patterns.scrub_text(reason).unwrap_or_else(|| reason.into()));
        self.session(Access::Write, |session| {
            if writer.expect.is_some() {
                check_expectation(&session.choose(name)?.summary.position, &writer)?;
            }
            let mut transactions = session.open_for_redaction(&patterns)?;
            let mut replacements = Replacements::default();
            let mut changes = Vec::new();
            for name in session.store.names()? {
                let open = transactions.iter().find(|open| open.name().as_str() == name);
                let log = open.map(Transaction::log);
                let mut change = replacements.scrub_plan(session, &name, log, &patterns)?;
                change.redaction.reason.clone_from(&reason);
                if !change.rows.is_empty() || !change.redaction.blobs.is_empty() {
                    changes.push(change);
                }
            }
            let redacted = Redacted {
                plans: changes.iter().map(|change| change.plan.clone()).collect(),
                events: replacements.replaced_events.len(),
                blobs: replacements.replaced_blobs().len(),
                files: Vec::new(),
            };
            replacements.store(session, &changes, &mut transactions, &writer)?;
            self.scrub_files(session, transactions, &patterns, &writer, redacted)
        })
    }
}

/// What came of opening one name for a redaction.
enum Opening<'a> {
    Writable(Box<Transaction<'a>>),
    /// The name has a journal that cannot be written, for this reason.
    Blocked(Error),
    NoPlan,
}

impl<'a> Session<'a> {
    /// Opens every plan of this checkout, so that the store has all that the journals have. A plan
    /// that cannot be written stops the redaction if it may hold the text, and is skipped
    /// otherwise.
    fn open_for_redaction(&'a self, patterns: &Patterns) -> Result<Vec<Transaction<'a>>> {
        let mut transactions = Vec::new();
        for name in self.names()? {
            if patterns.is_in(name.as_str().as_bytes()) {
                return Err(cannot_be_redacted("a plan's name"));
            }
            match self.open_if_writable(&name)? {
                Opening::Writable(transaction) => transactions.push(*transaction),
                Opening::Blocked(obstacle) => {
                    self.store.check()?;
                    if self.journal_may_hold(&name, patterns)? {
                        return Err(obstacle);
                    }
                    self.env.notice(format!(
                        "Warning: the files of {name} were not searched: {obstacle}"
                    ));
                }
                Opening::NoPlan => {}
            }
        }
        Ok(transactions)
    }

    fn open_if_writable(&'a self, name: &PlanName) -> Result<Opening<'a>> {
        match self.journal(name, Trust::Nothing) {
            Ok(Found::Plan(log)) => {
                if let Some(obstacle) = log.obstacle() {
                    return Ok(Opening::Blocked(obstacle));
                }
                let transaction = Transaction::for_repair(PlanReader::new(log)?)?;
                Ok(Opening::Writable(Box::new(transaction)))
            }
            Ok(Found::Nothing(journal)) => match journal.trouble().first() {
                Some(trouble) if !journal.listing.segments.is_empty() => {
                    Ok(Opening::Blocked(trouble.error(&journal)))
                }
                _ => Ok(Opening::NoPlan),
            },
            Err(error) => Ok(Opening::Blocked(error)),
        }
    }

    /// Whether a segment holds the text, or could not be read to find out.
    fn journal_may_hold(&self, name: &PlanName, patterns: &Patterns) -> Result<bool> {
        let files = self.here.folder(name)?;
        Ok(segments_hold(&files, patterns).unwrap_or_else(|error| error.code() == Code::Io))
    }
}

/// Whether any segment in a plan's folder holds the text.
fn segments_hold(files: &Folder, patterns: &Patterns) -> Result<bool> {
    let segments = Listing::of(files)?.read(files)?;
    Ok(segments.iter().any(|(_, bytes)| patterns.is_in(bytes)))
}

/// The refusal for text that is part of `what`, which the log needs as it is.
fn cannot_be_redacted(what: &str) -> Error {
    let message =
        format!("that text is also part of {what}, which cannot be redacted; nothing was changed");
    let hint = "Give a longer stretch of the text, which occurs only where it should go.";
    Error::new(Code::Invalid, message, hint)
}
