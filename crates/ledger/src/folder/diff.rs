//! Works out what in a plan's folder would have to change to match its log. It changes nothing.
//!
//! A file's bytes are given up without a copy only when planlog wrote them itself, when the log has
//! recorded them, or when the new content keeps all that a person wrote. In every other case the
//! change carries the old bytes as `to_salvage`, and they are saved before the change is made.

use planlog_format::BlobHash;
use planlog_render::{Mark, Projection, Sharing, Update, View};
use planlog_workflow::{Action, DocName, Event, Plan, Version};

use super::PlanFolder;
use super::content::{exact_text, is_review_or_move, is_torn, parts, without_carriage_returns};
use crate::env::git::file_name;
use crate::error::{Error, Result};
use crate::log::{Fault, PlanLog, Trust};
use crate::registry;
use crate::text::input::is_conflicted;

const MISSING: &str = "it is missing";
const DIFFERS: &str = "it does not match the log";
const LEFT_OVER: &str = "the plan no longer has it";
const HOLDS_REDACTED_TEXT: &str = "it holds text that has been redacted";
const UNREADABLE: &str = "it cannot be read";

/// One comparison of a folder with a plan.
pub(super) struct Diff<'d> {
    folder: &'d PlanFolder<'d>,
    log: &'d PlanLog<'d>,
    plan: &'d Plan,
    /// The plan's last events, if this command has just stored them.
    new_events: &'d [Event],
    trust: Trust,
    /// The point in the log that the files show, if they are known to lack only `new_events`.
    written_up_to: Option<Mark>,
}

/// What has to be done about one file.
pub(super) struct Fix {
    /// The file's path within the plan's folder.
    pub file: String,
    /// What to tell the user is wrong with the file. Absent if the change is routine, as when the
    /// file only has to show new events.
    problem: Option<&'static str>,
    pub change: FileChange,
}

pub(super) enum FileChange {
    /// The file is right, and only its stamp has to be noted.
    AlreadyRight,
    /// The file is right so far, and new events add this text at its end.
    Append(String),
    /// The file is created or replaced.
    Write {
        bytes: Vec<u8>,
        /// The file's present bytes, if they may be the only copy of what a person wrote.
        to_salvage: Option<Vec<u8>>,
    },
    /// The file is deleted.
    Remove {
        /// The file's present bytes, if they may be the only copy of what a person wrote.
        to_salvage: Option<Vec<u8>>,
    },
    /// The file is a document that someone removed with git, so it is not put back.
    LeaveRemoved,
    /// The file cannot be made, because neither the store nor the journal has a blob that it needs.
    BlobMissing,
    /// The file cannot be read, so it must not be replaced.
    Unreadable(Error),
}

/// What a file should hold, given what it holds now.
struct Wanted {
    bytes: Vec<u8>,
    /// Whether `bytes` keep everything in the present file that a person could have written.
    loses_nothing: bool,
}

impl<'d> Diff<'d> {
    /// Prepares a comparison with `plan`, which already includes `new_events`.
    pub fn new(
        folder: &'d PlanFolder<'d>,
        log: &'d PlanLog<'d>,
        plan: &'d Plan,
        new_events: &'d [Event],
        trust: Trust,
    ) -> Self {
        let earlier_heads = match new_events.first() {
            Some(first) => first.entry.parents(),
            None => &plan.position.heads[..],
        };
        let mut written_up_to = None;
        if let Some(written) = &folder.state.written
            && trust == Trust::Caches
            && written.is_at(earlier_heads, plan.position.events - new_events.len())
        {
            written_up_to = Some(written.mark);
        }
        Self { folder, log, plan, new_events, trust, written_up_to }
    }

    /// The fixes for the generated files, followed by those for the documents.
    pub fn all_fixes(&self) -> Result<Vec<Fix>> {
        let mut fixes = self.generated_fixes()?;
        fixes.append(&mut self.document_fixes());
        // A blob that seemed to be missing may have been a failure of the store.
        self.folder.session.store.check()?;
        Ok(fixes)
    }

    /// The fixes for the files that are generated in whole or in part.
    pub fn generated_fixes(&self) -> Result<Vec<Fix>> {
        let table = &self.folder.table;
        let mut fixes = Vec::new();
        let mut compared = Vec::new();
        for projection in Projection::all(self.plan) {
            if table.has(projection) && projection != Projection::Findings {
                fixes.extend(self.projection_fix(projection)?);
                compared.push(projection);
            }
        }
        if table.has(Projection::Findings) {
            fixes.extend(self.findings_fix()?);
            compared.push(Projection::Findings);
        }
        for file in self.possible_leftovers()? {
            if let Some(projection) = table.projection(&file)
                && !compared.contains(&projection)
            {
                fixes.extend(self.leftover_fix(projection, &file));
            }
        }
        Ok(fixes)
    }

    /// The fixes for recorded documents that are missing, or that hold redacted text. A document
    /// that merely differs from the log is its author's next edit, and is left alone.
    fn document_fixes(&self) -> Vec<Fix> {
        let generated = Projection::all(self.plan);
        // In another program's folder a document may have been moved on purpose.
        let restores_missing = !self.is_guest() || self.trust == Trust::Nothing;
        let checks_redacted = self.written_up_to.is_none() && !self.plan.redacted.is_empty();

        let mut fixes = Vec::new();
        for (name, (version, _)) in &self.plan.documents {
            let file = name.as_str();
            let projection = self.folder.table.projection(file);
            let is_generated = projection.is_some_and(|projection| generated.contains(&projection));
            if restores_missing && !is_generated && self.is_certainly_missing(file) {
                fixes.extend(self.missing_document_fix(name, version));
            } else if checks_redacted {
                fixes.extend(self.redacted_document_fix(file));
            }
        }
        fixes
    }

    /// Whether the folder is another program's, in which planlog writes only some of the files.
    fn is_guest(&self) -> bool {
        self.folder.table.layout.is_guest
    }

    /// Whether the folder is the one that another tool keeps, and not a fork or a copy of it.
    fn is_followed(&self) -> bool {
        let site = &self.log.journal.site;
        site.root.is_guest && site.files.path() == self.folder.files.path()
    }

    /// A file that cannot be looked at does not count as missing.
    fn is_certainly_missing(&self, file: &str) -> bool {
        matches!(self.folder.files.has(file), Ok(false))
    }

    /// The point in the log that `file` shows, if the file lacks only the new events and nobody has
    /// touched it.
    fn known_progress(&self, file: &str) -> Option<Mark> {
        if self.folder.state.behind.contains(file) || !self.folder.is_untouched(file) {
            return None;
        }
        self.written_up_to
    }

    /// The fix for a generated file that the plan has. Where possible, only the new events are
    /// rendered, and the file is not read.
    fn projection_fix(&self, projection: Projection) -> Result<Option<Fix>> {
        let file = projection.file_name();
        if let Some(progress) = self.known_progress(&file) {
            let view = View {
                name: self.folder.name.as_str(),
                plan: self.plan,
                blob: &|hash| self.log.blob(hash),
            };
            match projection.update(view, progress, self.new_events) {
                Update::Nothing => return Ok(None),
                Update::Append(text) => {
                    return Ok(Some(Fix::routine(&file, FileChange::Append(text))));
                }
                Update::Render => {}
            }
        }
        let Some(rendered) = self.folder.render(self.log, self.plan, projection)? else {
            return Ok(Some(Fix::routine(&file, FileChange::BlobMissing)));
        };
        Ok(self.compare(projection, &file, rendered))
    }

    /// The fix for `adversarial.md`, whose generated region changes only with a review or a move,
    /// and which is a plain document for as long as it has no region.
    fn findings_fix(&self) -> Result<Option<Fix>> {
        let projection = Projection::Findings;
        let file = DocName::FINDINGS;
        if self.known_progress(file).is_some() && !self.new_events.iter().any(is_review_or_move) {
            return Ok(None);
        }
        if !self.plan.findings.is_empty() {
            let region = self.folder.region(self.log, self.plan, projection, self.new_events)?;
            if let Some(region) = region {
                return Ok(self.compare(projection, file, region.into()));
            }
            if let Some((name, (version, _))) = self.plan.documents.get_key_value(file)
                && self.folder.files.stamp(file).is_none()
            {
                return Ok(self.missing_document_fix(name, version));
            }
        }
        match self.leftover_fix(projection, file) {
            Some(fix) => Ok(Some(fix)),
            None => Ok(Some(Fix::routine(file, FileChange::AlreadyRight))),
        }
    }

    /// Reads `file` and compares it with `rendered`, which is the whole file or its generated
    /// region. There is no fix if the file holds an edit that the next write will record.
    fn compare(&self, projection: Projection, file: &str, rendered: Vec<u8>) -> Option<Fix> {
        let actual = match self.folder.files.read_before_replace(file) {
            Ok(actual) => actual,
            Err(error) => return Some(Fix::unreadable(file, error.into())),
        };
        let is_touched = !self.folder.is_untouched(file);
        if is_touched
            && let Some(actual) = &actual
            && self.is_edit_to_record(file, &rendered, actual)
        {
            return None;
        }
        let wanted = match self.wanted(projection, file, actual.as_deref(), rendered) {
            Ok(wanted) => wanted,
            Err(error) => return Some(Fix::unreadable(file, error)),
        };

        let Some(actual) = actual else {
            return Some(self.write_fix(file, MISSING, wanted.bytes, None));
        };
        // Git may have given a tracked file other line ends.
        let is_right = actual == wanted.bytes
            || (is_touched && without_carriage_returns(&actual) == wanted.bytes);
        if is_right {
            return Some(Fix::routine(file, FileChange::AlreadyRight));
        }
        let may_be_only_copy =
            is_touched && !wanted.loses_nothing && !self.plan.has_recorded(&actual);
        let to_salvage = if may_be_only_copy { Some(actual) } else { None };
        Some(self.write_fix(file, DIFFERS, wanted.bytes, to_salvage))
    }

    /// Whether `actual` is an allowed edit to a file that other programs write too.
    fn is_edit_to_record(&self, file: &str, rendered: &[u8], actual: &[u8]) -> bool {
        let Sharing::Edits { allows } = self.folder.table.sharing(file) else { return false };
        self.new_events.is_empty()
            && actual != rendered
            && allows(rendered, actual)
            && !is_conflicted(actual)
    }

    /// A fix that writes a generated file. After new events the file is expected to differ, so
    /// `problem` is reported only if there are none.
    fn write_fix(
        &self,
        file: &str,
        problem: &'static str,
        bytes: Vec<u8>,
        to_salvage: Option<Vec<u8>>,
    ) -> Fix {
        let change = FileChange::Write { bytes, to_salvage };
        if self.new_events.is_empty() {
            Fix::repair(file, problem, change)
        } else {
            Fix::routine(file, change)
        }
    }

    /// Combines what planlog has `rendered` with the author's part of the file, if it has one.
    fn wanted(
        &self,
        projection: Projection,
        file: &str,
        actual: Option<&[u8]>,
        rendered: Vec<u8>,
    ) -> Result<Wanted> {
        if let Sharing::Fields { fill, .. } = self.folder.table.sharing(file) {
            return self.wanted_with_fields(file, fill, actual, rendered);
        }
        if projection.is_region() {
            return self.wanted_with_region(file, actual, &rendered);
        }
        // A file that was only cut short holds nothing but the start of what will replace it.
        let loses_nothing = actual.is_none_or(|actual| rendered.starts_with(actual));
        Ok(Wanted { bytes: rendered, loses_nothing })
    }

    /// The author's text, with `region` between planlog's markers.
    fn wanted_with_region(
        &self,
        file: &str,
        actual: Option<&[u8]>,
        region: &[u8],
    ) -> Result<Wanted> {
        let region = String::from_utf8_lossy(region);
        let base = self.actual_or_recorded(file, actual).unwrap_or_default();
        let mut parts = parts(file, &base)?;
        if actual == Some(&base) && parts.region.as_deref() == Some(&region) {
            return Ok(Wanted { bytes: base, loses_nothing: true });
        }
        // The old region can be a megabyte, and only its place is still needed.
        if let Some(old_region) = &mut parts.region {
            *old_region = String::new();
        }
        let bytes = parts.around(&region).into_bytes();
        let loses_nothing =
            actual.is_none_or(|actual| is_blank(actual) || bytes.starts_with(actual));
        Ok(Wanted { bytes, loses_nothing })
    }

    /// The author's text, with planlog's fields set in it by `set_fields`.
    fn wanted_with_fields(
        &self,
        file: &str,
        set_fields: fn(&Plan, Option<&str>, &str) -> Option<String>,
        actual: Option<&[u8]>,
        rendered: Vec<u8>,
    ) -> Result<Wanted> {
        let base = self.actual_or_recorded(file, actual);
        let text = match &base {
            Some(bytes) => Some(exact_text(file, bytes)?),
            None => None,
        };
        let project_path = match self.folder.files.mounted() {
            Some(_) => self.folder.checkout.to_string_lossy(),
            None => ".".into(),
        };
        let bytes = match set_fields(self.plan, text.as_deref(), &project_path) {
            Some(filled) => filled.into_bytes(),
            None => rendered,
        };
        Ok(Wanted { bytes, loses_nothing: actual.is_none_or(<[u8]>::is_empty) })
    }

    /// The bytes that hold the author's text: the file's own, or its last recorded version if the
    /// file is missing or blank.
    fn actual_or_recorded(&self, file: &str, actual: Option<&[u8]>) -> Option<Vec<u8>> {
        if let Some(actual) = actual
            && !is_blank(actual)
        {
            return Some(actual.into());
        }
        self.log.blob(self.plan.document(file)?.blob)
    }

    /// The files among which there may be a generated one that the plan no longer has, as after an
    /// undo or a switch of branch.
    fn possible_leftovers(&self) -> Result<Vec<String>> {
        let state = &self.folder.state;
        if self.is_guest() {
            // In another program's folder, only a file that planlog has stamped can be planlog's.
            Ok(state.stamps.keys().cloned().collect())
        } else if self.written_up_to.is_some() {
            Ok(state.behind.iter().cloned().collect())
        } else {
            // After a jump in the log, any file may be left over.
            Ok(self.folder.file_names()?.iter().map(DocName::to_string).collect())
        }
    }

    /// Removes a generated file or region that the plan no longer has. A file that cannot be read,
    /// or that nothing shows to be planlog's, is left alone.
    fn leftover_fix(&self, projection: Projection, file: &str) -> Option<Fix> {
        let Ok(Some(actual)) = self.folder.files.read(file) else { return None };
        let is_untouched = self.folder.is_untouched(file);
        if projection.is_region() {
            let change = remove_region(file, actual, is_untouched)?;
            return Some(Fix::routine(file, change));
        }

        let remove = FileChange::Remove { to_salvage: None };
        if self.is_guest() {
            return if is_untouched { Some(Fix::routine(file, remove)) } else { None };
        }
        if is_untouched {
            return Some(Fix::repair(file, LEFT_OVER, remove));
        }
        if self.plan.has_recorded(&actual) {
            // An import replaced an author's file of this name, so these bytes may be that file again.
            if self.plan.originals.contains_key(file) {
                return None;
            }
            return Some(Fix::repair(file, LEFT_OVER, remove));
        }
        // The file looks generated, but someone may have edited it, and the log has no copy.
        if Projection::is_stamped(&actual) || is_torn(&actual) {
            let salvage_and_remove = FileChange::Remove { to_salvage: Some(actual) };
            return Some(Fix::repair(file, LEFT_OVER, salvage_and_remove));
        }
        None
    }

    /// Puts a missing document back, unless it is private and git would see it, or someone removed
    /// it with git.
    fn missing_document_fix(&self, name: &DocName, version: &Version) -> Option<Fix> {
        let file = name.as_str();
        if version.private && !self.folder.is_out_of_gits_sight(file) {
            return None;
        }
        let is_new = self.is_recorded_by_new_events(name);
        // Those who work in another tool's folder need not know planlog, so their deletions stand.
        let may_be_deleted = self.is_followed() && *name != self.plan.position.spec_file;
        if (self.trust == Trust::Caches || may_be_deleted) && !is_new {
            if self.folder.state.removed.contains(file) {
                return None;
            }
            match self.was_removed_with_git(file) {
                Ok(false) => {}
                Ok(true) if may_be_deleted => return None,
                Ok(true) => return Some(Fix::routine(file, FileChange::LeaveRemoved)),
                Err(error) => {
                    self.folder.session.env.warn(&error);
                    return None;
                }
            }
        }
        let Some(bytes) = self.log.blob(version.blob) else {
            return Some(Fix::routine(file, FileChange::BlobMissing));
        };
        let bytes = registry::as_written(self.plan, file, bytes);
        let write = FileChange::Write { bytes, to_salvage: None };
        Some(if is_new { Fix::routine(file, write) } else { Fix::repair(file, MISSING, write) })
    }

    fn is_recorded_by_new_events(&self, name: &DocName) -> bool {
        let actions = self.new_events.iter().filter_map(Event::action);
        actions.filter_map(Action::documents).any(|documents| documents.contains_key(name))
    }

    /// Whether a sparse checkout leaves the missing `file` out, or a commit had it and the index no
    /// longer has.
    fn was_removed_with_git(&self, file: &str) -> Result<bool> {
        let Some(git) = self.log.journal.git()? else { return Ok(false) };
        let Some(index) = self.log.journal.index()? else { return Ok(false) };
        if index.tracks(file) {
            return Ok(index.is_sparse(file));
        }
        // A folder that is followed had its documents before it had a plan.
        let since = if self.is_followed() { None } else { Some(self.plan.position.created) };
        let versions = git.versions(&[git.path_of(file)], since)?;
        Ok(!versions.of(file_name(file)).is_empty())
    }

    /// Replaces a version from before a redaction, which a merge or a checkout may have brought
    /// back. The old bytes are not salvaged, because they hold the secret.
    fn redacted_document_fix(&self, file: &str) -> Option<Fix> {
        let Ok(Some(actual)) = self.folder.files.read_document(file) else { return None };
        let recorded = registry::as_recorded(&self.plan.position, file, actual);
        let replacement = self.plan.redacted.get(&BlobHash::of(&recorded))?;
        let bytes = registry::as_written(self.plan, file, self.log.blob(*replacement)?);
        Some(Fix::repair(file, HOLDS_REDACTED_TEXT, FileChange::Write { bytes, to_salvage: None }))
    }
}

impl Fix {
    /// A change that is no sign of anything wrong.
    fn routine(file: &str, change: FileChange) -> Self {
        Self { file: file.into(), problem: None, change }
    }

    /// A change that puts `problem` right.
    fn repair(file: &str, problem: &'static str, change: FileChange) -> Self {
        Self { file: file.into(), problem: Some(problem), change }
    }

    fn unreadable(file: &str, error: Error) -> Self {
        Self::repair(file, UNREADABLE, FileChange::Unreadable(error))
    }

    /// What to report about the file. A routine change has no fault.
    pub fn fault(&self) -> Option<Fault> {
        let problem = self.problem?;
        Some(Fault { file: self.file.clone(), problem: problem.into() })
    }
}

/// The change that leaves only the author's text in a file that holds `actual`. There is none if
/// the file is not text, or has no generated text in it.
fn remove_region(file: &str, actual: Vec<u8>, is_untouched: bool) -> Option<FileChange> {
    let parts = parts(file, &actual).ok()?;
    let has_region = parts.region.is_some();
    if !has_region {
        return None;
    }
    let authored = parts.authored();
    if authored.as_bytes() == actual {
        return None;
    }
    // Someone may have written inside the region.
    let to_salvage = if is_untouched { None } else { Some(actual) };
    if authored.is_empty() {
        Some(FileChange::Remove { to_salvage })
    } else {
        Some(FileChange::Write { bytes: authored.into(), to_salvage })
    }
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.trim_ascii().is_empty()
}
