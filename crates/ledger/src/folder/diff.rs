//! Works out what in a plan's folder would have to change to match its log. It changes nothing.

use planlog_format::BlobHash;
use planlog_render::{Mark, Projection, Sharing, Update, View};
use planlog_workflow::{DocName, Event, Plan, Version};

use super::{PlanFolder, exact_text, is_review_or_move, is_torn, parts, without_carriage_returns};
use crate::error::{Error, Result};
use crate::log::{Fault, PlanLog, Trust};
use crate::text::input::is_conflicted;

const MISSING: &str = "it is missing";
const DIFFERS: &str = "it does not match the log";

pub(super) struct Fix {
    pub file: String,
    /// Absent when the file is right so far, and has only to follow newer events.
    pub problem: Option<&'static str>,
    pub change: FileChange,
}

pub(super) enum FileChange {
    /// It is right, and needs only a new stamp.
    Keep,
    Append(String),
    /// `displaced` are bytes that someone wrote, and that would be lost.
    Write {
        bytes: Vec<u8>,
        displaced: Option<Vec<u8>>,
    },
    Remove {
        displaced: Option<Vec<u8>>,
    },
    /// It is a document that someone removed with git.
    LeaveRemoved,
    /// A blob that it is made from is in no copy.
    Impossible,
    Unreadable(Error),
}

impl Fix {
    fn new(file: &str, problem: Option<&'static str>, change: FileChange) -> Self {
        Self { file: file.into(), problem, change }
    }

    fn unreadable(file: &str, error: impl Into<Error>) -> Self {
        Self::new(file, Some("it cannot be read"), FileChange::Unreadable(error.into()))
    }

    pub fn fault(&self) -> Option<Fault> {
        Some(Fault { file: self.file.clone(), problem: self.problem?.into() })
    }
}

/// What a file should hold, given what it does hold.
struct Wanted {
    bytes: Vec<u8>,
    /// Writing it would destroy nothing that someone wrote.
    is_harmless: bool,
}

/// One comparison of a folder with `plan`, of whose events `newer` have just been stored.
pub(super) struct Diff<'d> {
    folder: &'d PlanFolder<'d>,
    log: &'d PlanLog<'d>,
    plan: &'d Plan,
    newer: &'d [Event],
    trust: Trust,
    /// How far the files had come, if `newer` is all that they lack.
    since: Option<Mark>,
}

impl<'d> Diff<'d> {
    pub fn new(
        folder: &'d PlanFolder<'d>,
        log: &'d PlanLog<'d>,
        plan: &'d Plan,
        newer: &'d [Event],
        trust: Trust,
    ) -> Self {
        let heads = newer.first().map_or(&plan.position.heads[..], |first| first.entry.parents());
        let mut since = None;
        if let Some(written) = &folder.state.written
            && trust == Trust::Caches
            && written.is_at(heads, plan.position.events - newer.len())
        {
            since = Some(written.mark);
        }
        Self { folder, log, plan, newer, trust, since }
    }

    pub fn of_all(&self) -> Result<Vec<Fix>> {
        let mut fixes = self.of_generated()?;
        fixes.append(&mut self.of_documents());
        // A blob that seemed to be missing may have been a failure of the store.
        self.folder.session.store.check()?;
        Ok(fixes)
    }

    /// The generated files, and those that have a generated part.
    pub fn of_generated(&self) -> Result<Vec<Fix>> {
        let mut projections = Projection::all(self.plan);
        projections.retain(|it| self.folder.table.has(*it) && *it != Projection::Findings);
        let mut fixes = Vec::new();
        for &projection in &projections {
            fixes.extend(self.projection_fix(projection)?);
        }
        if self.folder.table.has(Projection::Findings) {
            fixes.extend(self.findings_fix()?);
            projections.push(Projection::Findings);
        }

        // Any file may be left over after a jump in the log. Otherwise only a guest's can be.
        let mut others: Vec<_> = self.folder.state.stamps.keys().cloned().collect();
        if self.since.is_none() && !self.folder.table.layout.is_guest {
            others = self.folder.file_names()?.iter().map(DocName::to_string).collect();
        } else if !self.folder.table.layout.is_guest {
            others = self.folder.state.behind.iter().cloned().collect();
        }
        for file in others {
            if let Some(projection) = self.folder.table.projection(&file)
                && !projections.contains(&projection)
            {
                fixes.extend(self.leftover_fix(projection, &file));
            }
        }
        Ok(fixes)
    }

    /// The recorded documents that are missing, or that hold what has been redacted.
    fn of_documents(&self) -> Vec<Fix> {
        let (generated, mut fixes) = (Projection::all(self.plan), Vec::new());
        // In another program's folder a document may have been moved on purpose.
        let restores = !self.folder.table.layout.is_guest || self.trust == Trust::Nothing;
        let checks_redacted = self.since.is_none() && !self.plan.redacted.is_empty();
        for (name, (version, _)) in &self.plan.documents {
            let projection = self.folder.table.projection(name.as_str());
            let is_generated = projection.is_some_and(|it| generated.contains(&it));
            if restores
                && !is_generated
                && matches!(self.folder.files.has(name.as_str()), Ok(false))
            {
                fixes.extend(self.missing_document_fix(name, version));
            } else if checks_redacted {
                fixes.extend(self.redacted_document_fix(name.as_str()));
            }
        }
        fixes
    }

    /// Whether the file showed the log just before `newer`, and has not been touched since.
    fn was_in_step(&self, file: &str) -> Option<Mark> {
        let is_behind = self.folder.state.behind.contains(file);
        if is_behind || !self.folder.is_untouched(file) { None } else { self.since }
    }

    fn projection_fix(&self, projection: Projection) -> Result<Option<Fix>> {
        let file = projection.file_name();
        if let Some(since) = self.was_in_step(&file) {
            let (name, plan) = (self.folder.name.as_str(), self.plan);
            let view = View { name, plan, blob: &|hash| self.log.blob(hash) };
            match projection.update(view, since, self.newer) {
                Update::Nothing => return Ok(None),
                Update::Append(text) => {
                    return Ok(Some(Fix::new(&file, None, FileChange::Append(text))));
                }
                Update::Render => {}
            }
        }
        Ok(match self.folder.render(self.log, self.plan, projection)? {
            Some(rendered) => self.compare(projection, &file, rendered),
            None => Some(Fix::new(&file, None, FileChange::Impossible)),
        })
    }

    fn findings_fix(&self) -> Result<Option<Fix>> {
        let (projection, file) = (Projection::Findings, DocName::FINDINGS);
        if self.was_in_step(file).is_some() && !self.newer.iter().any(is_review_or_move) {
            return Ok(None);
        }
        let mut region = None;
        if !self.plan.findings.is_empty() {
            region = self.folder.region(self.log, self.plan, projection, self.newer)?;
        }
        if let Some(region) = region {
            return Ok(self.compare(projection, file, region.into()));
        }
        let recorded = self.plan.documents.get_key_value(file);
        if let Some((name, (version, _))) = recorded
            && !self.plan.findings.is_empty()
            && self.folder.files.stamp(file).is_none()
        {
            return Ok(self.missing_document_fix(name, version));
        }
        Ok(self.leftover_fix(projection, file).or(Some(Fix::new(file, None, FileChange::Keep))))
    }

    /// `rendered` is all of the file, or its region.
    fn compare(&self, projection: Projection, file: &str, rendered: Vec<u8>) -> Option<Fix> {
        let actual = match self.folder.files.read_before_replace(file) {
            Ok(actual) => actual,
            Err(error) => return Some(Fix::unreadable(file, error)),
        };
        let is_untouched = self.folder.is_untouched(file);
        let sharing = self.folder.table.sharing(file);
        if let (Sharing::Edits { allows }, Some(actual)) = (sharing, &actual)
            && self.newer.is_empty()
            && !is_untouched
            && *actual != rendered
            && allows(&rendered, actual)
            && !is_conflicted(actual)
        {
            // Others may write there, and the next write records it.
            return None;
        }
        let wanted = match sharing {
            Sharing::Fields { fill, .. } => {
                self.with_fields(file, fill, actual.as_deref(), rendered)
            }
            _ if projection.is_region() => self.with_region(file, actual.as_deref(), &rendered),
            _ => {
                let is_cut = actual.as_ref().is_none_or(|actual| rendered.starts_with(actual));
                Ok(Wanted { bytes: rendered, is_harmless: is_cut })
            }
        };
        let Wanted { bytes, is_harmless } = match wanted {
            Ok(wanted) => wanted,
            Err(error) => return Some(Fix::unreadable(file, error)),
        };

        let mut problem = Some(MISSING);
        let mut displaced = None;
        if let Some(actual) = actual {
            // Git may have given a tracked file other line ends.
            if actual == bytes || (!is_untouched && without_carriage_returns(&actual) == bytes) {
                return Some(Fix::new(file, None, FileChange::Keep));
            }
            problem = Some(DIFFERS);
            if !is_untouched && !is_harmless && !self.plan.has_recorded(&actual) {
                displaced = Some(actual);
            }
        }
        if !self.newer.is_empty() {
            problem = None;
        }
        Some(Fix::new(file, problem, FileChange::Write { bytes, displaced }))
    }

    /// The file's own text as it is now, or if it has none, as last recorded.
    fn authored(&self, file: &str, actual: Option<&[u8]>) -> Option<Vec<u8>> {
        match actual {
            Some(bytes) if !bytes.trim_ascii().is_empty() => Some(bytes.into()),
            _ => self.log.blob(self.plan.document(file)?.blob),
        }
    }

    fn with_region(&self, file: &str, actual: Option<&[u8]>, region: &[u8]) -> Result<Wanted> {
        let region = String::from_utf8_lossy(region);
        let around = self.authored(file, actual).unwrap_or_default();
        let mut parts = parts(file, &around)?;
        if actual == Some(&around) && parts.region.as_deref() == Some(&region) {
            return Ok(Wanted { bytes: around, is_harmless: true });
        }
        // The old region can be a megabyte, and only its place is still needed.
        parts.region = parts.region.map(|_| String::new());
        let bytes = parts.around(&region).into_bytes();
        let is_harmless =
            actual.is_none_or(|actual| actual.trim_ascii().is_empty() || bytes.starts_with(actual));
        Ok(Wanted { bytes, is_harmless })
    }

    fn with_fields(
        &self,
        file: &str,
        fill: fn(&Plan, Option<&str>, &str) -> Option<String>,
        actual: Option<&[u8]>,
        rendered: Vec<u8>,
    ) -> Result<Wanted> {
        let around = self.authored(file, actual);
        let text = around.as_deref().map(|bytes| exact_text(file, bytes)).transpose()?;
        let project = match self.folder.files.mounted() {
            Some(_) => self.folder.checkout.to_string_lossy(),
            None => ".".into(),
        };
        let filled = fill(self.plan, text.as_deref(), &project);
        let is_harmless = actual.is_none_or(<[u8]>::is_empty);
        Ok(Wanted { bytes: filled.map_or(rendered, Vec::from), is_harmless })
    }

    /// A generated file or region that the plan no longer has goes, as after an undo or a switch.
    fn leftover_fix(&self, projection: Projection, file: &str) -> Option<Fix> {
        let actual = self.folder.files.read(file).ok()??;
        let is_untouched = self.folder.is_untouched(file);
        if projection.is_region() {
            let parts = parts(file, &actual).ok()?;
            let authored = parts.region.as_ref().map(|_| parts.authored())?;
            if authored.as_bytes() == actual {
                return None;
            }
            let displaced = if is_untouched { None } else { Some(actual) };
            let change = match authored.is_empty() {
                true => FileChange::Remove { displaced },
                false => FileChange::Write { bytes: authored.into(), displaced },
            };
            return Some(Fix::new(file, None, change));
        }
        if self.folder.table.layout.is_guest {
            return is_untouched
                .then(|| Fix::new(file, None, FileChange::Remove { displaced: None }));
        }
        let problem = Some("the plan no longer has it");
        let is_recorded = self.plan.has_recorded(&actual);
        if is_untouched || (is_recorded && !self.plan.originals.contains_key(file)) {
            return Some(Fix::new(file, problem, FileChange::Remove { displaced: None }));
        }
        let is_stale = !is_recorded && (Projection::is_stamped(&actual) || is_torn(&actual));
        is_stale.then(|| Fix::new(file, problem, FileChange::Remove { displaced: Some(actual) }))
    }

    fn missing_document_fix(&self, name: &DocName, version: &Version) -> Option<Fix> {
        let file = name.as_str();
        if version.private && !self.folder.is_out_of_gits_sight(file) {
            return None;
        }
        let mut recording = self.newer.iter().filter_map(|event| event.action()?.documents());
        let is_new = recording.any(|documents| documents.contains_key(name));
        if self.trust == Trust::Caches && !is_new {
            if self.folder.state.removed.contains(file) {
                return None;
            }
            match self.was_removed_with_git(file) {
                Ok(false) => {}
                Ok(true) => return Some(Fix::new(file, None, FileChange::LeaveRemoved)),
                Err(error) => {
                    self.folder.session.env.warn(&error);
                    return None;
                }
            }
        }
        Some(match self.log.blob(version.blob) {
            Some(bytes) => {
                let problem = if is_new { None } else { Some(MISSING) };
                Fix::new(file, problem, FileChange::Write { bytes, displaced: None })
            }
            None => Fix::new(file, None, FileChange::Impossible),
        })
    }

    fn was_removed_with_git(&self, file: &str) -> Result<bool> {
        let journal = &self.log.journal;
        let Some((git, index)) = journal.git()?.zip(journal.index()?) else { return Ok(false) };
        if index.tracks(file) {
            return Ok(index.is_sparse(file));
        }
        let versions = git.versions(&[git.path_of(file)], Some(self.plan.position.created))?;
        Ok(!versions.of(file.rsplit('/').next().unwrap_or(file)).is_empty())
    }

    /// A merge or a checkout may have brought back a version from before a redaction.
    fn redacted_document_fix(&self, file: &str) -> Option<Fix> {
        let hash = BlobHash::of(&self.folder.files.read_document(file).ok()??);
        let bytes = self.log.blob(*self.plan.redacted.get(&hash)?)?;
        let problem = Some("it holds text that has been redacted");
        Some(Fix::new(file, problem, FileChange::Write { bytes, displaced: None }))
    }
}
