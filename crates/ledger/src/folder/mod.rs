//! A plan's folder: the table of its files, how they differ from the log, and writing them.
//!
//! This is the only room that writes a plan's files. A file that still has the stamp that it had
//! when it was last written or checked is not read again.

mod diff;
pub(crate) mod hand_kept;
mod ignore;
pub(crate) mod overrides;
mod pending;
mod privacy;
mod segments;
mod sync;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use planlog_documents::decode;
use planlog_format::{EventId, ancestry};
use planlog_render::region::Parts;
use planlog_render::{FileTable, Mark, Projection, View};
use planlog_store::{Folder, MAX_DOCUMENT_BYTES, Memo, Place, Stamp};
use planlog_workflow::{Code, DocName, Event, Plan, list_some};
use serde::{Deserialize, Serialize};
use walkdir::DirEntry;

use self::pending::PendingEdit;
use crate::env::walk;
use crate::error::{Error, Result};
use crate::log::{PlanLog, Session};
use crate::name::{PlanName, quote};
use crate::text::input::unreadable;

pub(crate) use self::ignore::{GITIGNORE, IgnoreFile};
pub(crate) use self::privacy::{check_shareable, ignored_plans, is_plan_ignored};
pub(crate) use self::segments::{
    close_old_journal, restore_from_index, rewrite_segment, write_attributes, write_owed,
};

/// The endings of files that editors and merge tools leave behind.
const LITTER: [&str; 6] = ["~", ".swp", ".tmp", ".orig", ".rej", "#"];

pub(crate) struct PlanFolder<'a> {
    session: &'a Session<'a>,
    name: PlanName,
    place: Place,
    /// The top of the checkout that the folder is in.
    pub checkout: PathBuf,
    pub files: Folder,
    pub table: FileTable,
    pub state: FolderState,
}

/// What planlog knows about the files that it last wrote or checked. The store keeps it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FolderState {
    /// The name that the files were written for.
    plan: String,
    /// The point in the log that the files showed, apart from those that are `behind`.
    written: Option<Written>,
    /// A file that still has its stamp, or is still absent, has not been touched since.
    stamps: BTreeMap<String, Option<Stamp>>,
    /// Files that were left as they were, since git tracks them or a blob was missing.
    behind: BTreeSet<String>,
    /// Documents that someone removed with git, and that a write therefore does not put back.
    removed: BTreeSet<String>,
    pending: Vec<PendingEdit>,
    /// Why the last attempt to write the files failed. The plan is held meanwhile.
    pub failure: Option<String>,
    /// The stamp of `planlog.toml` when `commits_generated` was read from it.
    settings: Option<Stamp>,
    commits_generated: bool,
    /// Generated files that git tracks, until the user has been told how to untrack them.
    tracked: Vec<String>,
    has_advised_untracking: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Written {
    heads: Vec<EventId>,
    mark: Mark,
    /// The release that wrote them. Another may lay them out differently.
    release: String,
}

impl Written {
    fn of(plan: &Plan) -> Self {
        let (heads, release) = (plan.position.heads.clone(), env!("CARGO_PKG_VERSION").into());
        Self { heads, mark: Mark::of(plan), release }
    }

    fn is_at(&self, heads: &[EventId], events: usize) -> bool {
        self.heads == heads
            && self.mark.events == events
            && self.release == env!("CARGO_PKG_VERSION")
    }
}

impl<'a> PlanFolder<'a> {
    pub fn of(log: &PlanLog<'a>) -> Result<Self> {
        let (session, site, place) = (log.session(), &log.journal.site, &log.journal.place);
        let mut state: FolderState = session.store.memo(place, Memo::Files)?.unwrap_or_default();
        // A renamed plan has the state of its earlier name, which its generated files still show.
        if state.plan != place.plan {
            (state.written, state.plan) = (None, place.plan.clone());
        }
        // After a pull or a switch the recorded spec may have changed, even if the file has not.
        let position = &log.summary.position;
        if !state.written.as_ref().is_some_and(|it| it.is_at(&position.heads, position.events)) {
            state.stamps.remove(position.spec_file.as_str());
        }
        let table = FileTable::of(position);
        let mut files = site.files.clone();
        if let Some(outside) = table.layout.outside_folder
            && site.root.only_plan.is_some()
            && let Some(Some(path)) = session.store.local(outside.key)?
        {
            files.mount(outside.name, path);
        }
        Ok(Self {
            session,
            name: site.name.clone(),
            place: place.clone(),
            checkout: site.checkout.root.clone(),
            files,
            table,
            state,
        })
    }

    /// For a new plan. Only the stamps are kept, so that files which an earlier plan of the name has
    /// left are known to be planlog's own.
    pub fn start_afresh(&mut self) {
        let mut stamps = std::mem::take(&mut self.state.stamps);
        stamps.retain(|file, _| self.table.owner(file).is_kept_out_of_git());
        self.state =
            FolderState { plan: self.place.plan.clone(), stamps, ..FolderState::default() };
    }

    pub fn save(&self) -> Result<()> {
        Ok(self.session.store.set_memo(&self.place, Memo::Files, &self.state)?)
    }

    /// Whether the file is just as planlog last wrote or checked it.
    pub fn is_untouched(&self, file: &str) -> bool {
        self.state.stamps.get(file).is_some_and(|known| *known == self.files.stamp(file))
    }

    /// Notes a document's stamp while it is as recorded, so that later commands need not read it.
    pub fn set_stamp(&mut self, file: &str, stamp: Option<Stamp>) {
        match stamp {
            Some(_) => self.state.stamps.insert(file.into(), stamp),
            None => self.state.stamps.remove(file),
        };
    }

    /// Has every file compared in full at the next sync, as the log has changed in its middle.
    pub fn forget_progress(&mut self) {
        self.state.written = None;
    }

    pub fn warn_if_held(&self) {
        let env = self.session.env;
        if let Some(failure) = &self.state.failure {
            let (name, rebuild) = (&self.name, self.name.command("rebuild"));
            env.notice(format!(
                "Warning: {name} is held until its files can be written ({failure}). Then run `{rebuild}`."
            ));
        }
    }

    /// Says once how to untrack the generated files that git tracks.
    pub fn advise_untracking(&mut self) -> Result<()> {
        let env = self.session.env;
        if self.state.tracked.is_empty() || !env.shows_notices {
            return Ok(());
        }
        self.session.store.require_writer()?;
        let files = std::mem::take(&mut self.state.tracked);
        let files: Vec<_> = files.iter().map(|file| quote(file)).collect();
        env.notice(format!(
            "Git tracks generated files of {}, which conflict in merges. `git -C {} rm --cached {}` untracks them; `commit_generated = true` in planlog.toml keeps them.",
            self.name,
            quote(&env.display(self.files.path())),
            files.join(" "),
        ));
        self.state.has_advised_untracking = true;
        self.save()
    }

    /// Every file in the folder, generated ones included, that could be recorded.
    pub fn file_names(&self) -> Result<Vec<DocName>> {
        let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut names = Vec::new();
        for entry in walk::files(self.files.path(), is_visible) {
            let entry = entry?;
            let relative = entry.path().strip_prefix(self.files.path()).unwrap_or(entry.path());
            let parts: Option<Vec<_>> = relative.iter().map(|part| part.to_str()).collect();
            let fits = entry.metadata().is_ok_and(|m| m.is_file() && m.len() <= MAX_DOCUMENT_BYTES);
            match parts.and_then(|parts| parts.join("/").parse::<DocName>().ok()) {
                Some(name) if fits && LITTER.iter().any(|end| name.as_str().ends_with(end)) => {}
                Some(name) if fits => names.push(name),
                _ => self.session.env.notice(format!(
                    "{} is left as it is and not recorded: it is a link, is over 16 MiB, or has an unportable name.",
                    self.session.env.display(entry.path())
                )),
            }
        }
        Ok(names)
    }

    /// A generated file or a document, as it should be for `plan`.
    pub fn expected(&self, log: &PlanLog, plan: &Plan, file: &str) -> Result<Vec<u8>> {
        let projections = Projection::all(plan);
        let recorded = plan.document(file).map(|version| log.blob(version.blob));
        let bytes = match self.table.projection(file).filter(|it| projections.contains(it)) {
            Some(projection) if projection.is_region() => {
                let parts = parts(file, &recorded.flatten().unwrap_or_default())?;
                Some(match self.region(log, plan, projection, &[])? {
                    Some(region) => parts.around(&region).into(),
                    None => parts.authored().into(),
                })
            }
            Some(projection) => self.render(log, plan, projection)?,
            None => recorded.ok_or_else(|| {
                let generated = projections.iter().map(|projection| projection.file_name());
                let known: BTreeSet<_> =
                    plan.documents.keys().map(DocName::to_string).chain(generated).collect();
                let known = list_some(known, 20);
                let hint = format!("It has {known}. `planlog save` records a new document.");
                Error::new(Code::NotFound, format!("the log has no version of {file}"), hint)
            })?,
        };
        bytes.ok_or_else(|| {
            let message =
                format!("the recorded bytes for {file} are in neither the store nor the folder");
            Error::new(Code::Damaged, message, "`planlog verify` names what is missing.")
        })
    }

    /// The bytes of a projection; for a region, of that alone. Nothing if a blob is missing.
    pub fn render(
        &self,
        log: &PlanLog,
        plan: &Plan,
        projection: Projection,
    ) -> Result<Option<Vec<u8>>> {
        let events = if projection == Projection::History { log.events()? } else { &[] };
        let view = View { name: self.name.as_str(), plan, blob: &|hash| log.blob(hash) };
        Ok(projection.render(view, events))
    }

    /// The generated region of a file that git tracks, if it has one. `newer` are the last events.
    fn region(
        &self,
        log: &PlanLog,
        plan: &Plan,
        projection: Projection,
        newer: &[Event],
    ) -> Result<Option<String>> {
        let shown = match projection {
            Projection::Findings => as_of_last_review(log, plan, newer)?,
            _ => Some(Cow::Borrowed(plan)),
        };
        let Some(shown) = shown.filter(|shown| Projection::all(shown).contains(&projection)) else {
            return Ok(None);
        };
        Ok(self
            .render(log, &shown, projection)?
            .map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }

    /// Puts bytes in `salvage/` before they are overwritten, and says where.
    pub fn keep(&self, log: &PlanLog, file: &str, bytes: &[u8]) -> Result<()> {
        // What a merge brought in may hold redacted text, and git has those bytes anyway.
        let is_in_git = || matches!(log.journal.index(), Ok(Some(index)) if index.holds(file));
        if log.summary.position.redactions > 0 && is_in_git() {
            return Ok(());
        }
        let env = self.session.env;
        let kept = env.display(&self.session.store.salvage(self.name.as_str(), file, bytes)?);
        let mut notice = format!("What {file} held is kept as {kept}.");
        if file == "state.json" && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok() {
            let import = self.name.command(&format!("import {}", quote(&kept)));
            notice +=
                &format!(" An edit changes nothing by itself; `{import}` adopts it as an event.");
        }
        env.notice(notice);
        Ok(())
    }
}

/// The plan as its last reviews and stage moves saw it. The findings in `adversarial.md` are those
/// of that moment, so that branches which only add findings or finish units do not conflict there.
fn as_of_last_review<'p>(
    log: &PlanLog,
    plan: &'p Plan,
    newer: &[Event],
) -> Result<Option<Cow<'p, Plan>>> {
    if newer
        .last()
        .is_some_and(|last| is_review_or_move(last) && plan.position.heads == [last.id()])
    {
        return Ok(Some(Cow::Borrowed(plan)));
    }
    let events = log.events()?;
    let marks: Vec<_> = events.iter().filter(|e| is_review_or_move(e)).map(Event::id).collect();
    let seen = ancestry(events.iter().map(|event| &event.entry), &marks);
    if seen.len() == plan.position.events {
        return Ok(Some(Cow::Borrowed(plan)));
    }
    let seen: Vec<_> = events.iter().filter(|event| seen.contains(&event.id())).cloned().collect();
    Ok(Plan::replay(&seen).map(Cow::Owned))
}

/// In format 1, every event brought the file up to date.
fn is_review_or_move(event: &Event) -> bool {
    event.known().is_some_and(|(envelope, action)| envelope.v == 1 || action.is_review_or_move())
}

/// Whether this is what a power cut leaves of a generated file: nothing, or a hole of zeros.
pub(crate) fn is_torn(bytes: &[u8]) -> bool {
    bytes.is_empty() || bytes.windows(4).any(|run| run == [0; 4])
}

/// A file with a generated region, taken apart. UTF-8 is left exactly as it is, line ends included.
pub(crate) fn parts(file: &str, bytes: &[u8]) -> Result<Parts> {
    Ok(Parts::of(&exact_text(file, bytes)?))
}

fn exact_text<'b>(file: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>> {
    let text = str::from_utf8(bytes).map(Into::into).or_else(|_| decode(bytes));
    text.map_err(|error| unreadable(file, error))
}

fn without_carriage_returns(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| *byte != b'\r').collect()
}
