//! Keeps a plan's folder in line with its log.
//!
//! [`Open::survey`] works out what would have to change, and is all that `verify` needs.
//! [`Open::align`] then makes those changes, keeping first any bytes that are not planlog's own.

use planlog_documents::{conflict_line, decode};
use planlog_format::BlobHash;
use planlog_render::region::Parts;
use planlog_render::shipyard;
use planlog_render::{Mark, Projection, Update, View};
use planlog_store::{BLOBS, Folder, JOURNAL, Survives};
use planlog_workflow::{Code, Event, Plan, kiln};
use serde::Serialize;

use crate::name::quote;
use crate::open::{Open, Trust};
use crate::{Error, Result};

/// A file that is not as the log says.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    pub file: String,
    pub problem: String,
}

pub(crate) struct Fix {
    file: String,
    /// Absent when the file is right so far, and has only to follow newer events.
    problem: Option<String>,
    change: Change,
}

enum Change {
    /// It is right, and needs only a new stamp.
    Keep,
    Append(String),
    Write {
        bytes: Vec<u8>,
        displaced: Option<Vec<u8>>,
    },
    /// Removes it, after keeping these bytes.
    Discard(Option<Vec<u8>>),
    /// Nothing is left from which to make it.
    Lost,
    Failed(Error),
}

impl Fix {
    fn new(file: impl Into<String>, problem: Option<&str>, change: Change) -> Self {
        Self { file: file.into(), problem: problem.map(String::from), change }
    }

    pub fn is_possible(&self) -> bool {
        !matches!(self.change, Change::Lost)
    }

    pub fn fault(&self) -> Option<Fault> {
        Some(Fault { file: self.file.clone(), problem: self.problem.clone()? })
    }
}

const MISSING: Option<&str> = Some("it is missing");
const DIFFERS: Option<&str> = Some("it does not match the log");
const LOST: Option<&str> =
    Some("a recorded version that it needs is in neither the store nor the folder");

impl Open<'_, '_> {
    /// Whether the file is just as planlog last wrote or checked it.
    pub fn is_untouched(&self, file: &str) -> bool {
        self.cache
            .files
            .stamps
            .get(file)
            .is_some_and(|known| Some(*known) == self.folder.stamp(file))
    }

    /// Brings the folder in line with `plan`, of whose events `newer` have just been stored.
    /// It goes on past a file that cannot be written, and then fails with the first such error.
    pub fn align(&mut self, plan: &Plan, newer: &[Event], trust: Trust) -> Result<Vec<Fault>> {
        if self.cache.journal.has_strangers {
            self.split(plan)?;
        }

        if self.cache.journal.stamp.is_none() {
            self.folder.establish(&self.record.home)?;
        }
        let (mut repaired, mut failure) = (Vec::new(), self.catch_up(plan).err());
        let fixes = self.survey(plan, newer, trust)?;
        for fix in &fixes {
            match self.make(fix) {
                Ok(()) if !fix.is_possible() => {}
                Ok(()) => repaired.extend(fix.fault()),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if failure.is_none() && fixes.iter().any(|fix| fix.file.starts_with(BLOBS)) {
            self.restamp(BLOBS);
        }
        self.cache.files.written = failure.is_none().then(|| (plan.position.head, Mark::of(plan)));
        failure.map_or(Ok(repaired), Err)
    }

    /// The journal comes before the projections, so that an interruption leaves a second copy of
    /// the events, and blobs before both.
    pub fn survey(&mut self, plan: &Plan, newer: &[Event], trust: Trust) -> Result<Vec<Fix>> {
        let before = newer.first().map_or(&plan.position.heads[..], |first| first.entry.parents());
        let follows = |(head, mark): &(_, Mark)| {
            mark.events + newer.len() == plan.position.events && before.contains(head)
        };
        let since =
            self.cache.files.written.filter(|written| trust == Trust::Caches && follows(written));
        let since = since.map(|(_, mark)| mark);

        let mut fixes = self.blob_fixes(plan, newer, since.is_some(), trust);
        fixes.extend(self.journal_fix(newer)?);
        let projections = Projection::all(plan);
        for &projection in &projections {
            fixes.extend(self.projection_fix(plan, projection, since, newer)?);
        }
        let is_generated =
            |file: &str| Projection::of(plan, file).is_some_and(|p| projections.contains(&p));
        let gone = shipyard::File::ALL.into_iter().map(shipyard::File::name);
        let gone = gone
            .filter(|file| plan.phases.is_some() && !is_generated(file) && self.is_untouched(file));
        fixes.extend(gone.map(|file| Fix::new(file, None, Change::Discard(None))));
        if let Some(event) = newer.last().filter(|_| plan.phases.is_some())
            && let Some((file, text)) = self.context_after(event)?
        {
            let change = match text.is_empty() {
                true => Change::Discard(None),
                false => Change::Write { bytes: text.into(), displaced: None },
            };
            fixes.push(Fix::new(file.as_str(), None, change));
        }
        // Shipyard moves its documents when a milestone ships, so only `rebuild` puts them back.
        let restores = plan.phases.is_none() || trust == Trust::Nothing;
        for (name, (version, _)) in plan.documents.iter().filter(|_| restores) {
            if self.folder.stamp(name.as_str()).is_none() && !is_generated(name.as_str()) {
                let is_new = newer
                    .iter()
                    .filter_map(|e| e.action()?.documents())
                    .any(|d| d.contains_key(name));
                if !version.private || self.is_out_of_gits_sight(name.as_str()) {
                    fixes.push(self.restoration(
                        plan,
                        name.as_str(),
                        version.blob,
                        MISSING.filter(|_| !is_new),
                    ));
                }
            }
        }
        if since.is_none() {
            let names = self.file_names().into_iter().filter(|name| !is_generated(name.as_str()));
            fixes.extend(names.filter_map(|name| self.obsolete_fix(plan, name.as_str())));
            fixes.extend(self.redaction_fixes(plan));
        }
        self.session.store().check()?;
        Ok(fixes)
    }

    fn blob_fixes(&self, plan: &Plan, newer: &[Event], in_step: bool, trust: Trust) -> Vec<Fix> {
        let new: Vec<_> = newer
            .iter()
            .filter_map(Event::action)
            .flat_map(|a| a.versions())
            .map(|v| v.blob)
            .collect();
        let all_there = plan.blobs.is_empty() || (in_step && self.is_untouched(BLOBS));
        let mut fixes = Vec::from_iter((!all_there).then(|| Fix::new(BLOBS, None, Change::Keep)));
        for (&hash, _) in plan
            .blobs
            .iter()
            .filter(|(hash, private)| !**private && (!all_there || new.contains(hash)))
        {
            let file = Folder::blob_name(hash);
            let is_sound = match trust {
                Trust::Caches => self.folder.stamp(&file).is_some(),
                Trust::Nothing => self.folder.blob(hash).is_some(),
            };
            if !is_sound {
                let problem = Some("it is missing or damaged").filter(|_| !new.contains(&hash));
                fixes.push(self.restoration(plan, &file, hash, problem));
            }
        }
        fixes
    }

    fn restoration(&self, plan: &Plan, file: &str, hash: BlobHash, problem: Option<&str>) -> Fix {
        let displaced = self.folder.read_document(file).ok().flatten();
        let displaced = displaced.filter(|old| !plan.blobs.contains_key(&BlobHash::of(old)));
        match self.blob(hash) {
            Some(bytes) => Fix::new(file, problem, Change::Write { bytes, displaced }),
            None => Fix::new(file, LOST, Change::Lost),
        }
    }

    fn journal_fix(&mut self, newer: &[Event]) -> Result<Option<Fix>> {
        let lines =
            |events: &[Event]| events.iter().map(|event| event.entry.line()).collect::<String>();
        let journal = self.cache.journal.clone();
        if journal.stamp != self.folder.stamp(JOURNAL) {
            // Git has changed it during this command. The next one will take both sides in.
            self.cache.journal.exact = false;
            return Ok(None);
        }
        if journal.exact {
            return Ok(
                (!newer.is_empty()).then(|| Fix::new(JOURNAL, None, Change::Append(lines(newer))))
            );
        }
        let displaced = if journal.has_stray_bytes { self.folder.read(JOURNAL)? } else { None };
        let problem = Some(journal.faults.join("; ")).filter(|problem| !problem.is_empty());
        let bytes = lines(self.events()?).into();
        Ok(Some(Fix::new(JOURNAL, problem.as_deref(), Change::Write { bytes, displaced })))
    }

    fn projection_fix(
        &mut self,
        plan: &Plan,
        projection: Projection,
        since: Option<Mark>,
        newer: &[Event],
    ) -> Result<Option<Fix>> {
        let file = projection.file_name();
        let untouched = self.is_untouched(&file);
        if let Some(since) = since.filter(|_| untouched) {
            match self.view(plan, |view| projection.update(view, since, newer)) {
                Update::Nothing => return Ok(None),
                Update::Append(text) => {
                    return Ok(Some(Fix::new(file, None, Change::Append(text))));
                }
                Update::Render => {}
            }
        }
        let Some(expected) = self.render(plan, projection)? else {
            return Ok(Some(Fix::new(file, LOST, Change::Lost)));
        };
        let actual = match self.folder.read(&file) {
            Ok(actual) => actual,
            // Renaming onto a link replaces the link, and leaves its target alone.
            Err(planlog_store::Error::Symlink(link)) if link.ends_with(&file) => None,
            Err(error) => {
                return Ok(Some(Fix::new(
                    file,
                    Some("it cannot be read"),
                    Change::Failed(error.into()),
                )));
            }
        };
        if let (Projection::Shipyard(own), Some(actual), []) = (projection, &actual, newer)
            && !untouched
            && *actual != expected
            && own.allows(&expected, actual)
            && conflict_line(&String::from_utf8_lossy(actual)).is_none()
        {
            // Others may write there, and the next write records it.
            return Ok(None);
        }
        let (bytes, is_harmless) = match (projection, &actual) {
            (Projection::Memory, Some(actual)) if let Err(error) = parts(&file, actual) => {
                return Ok(Some(Fix::new(file, Some("it cannot be read"), Change::Failed(error))));
            }
            (Projection::Memory, actual) => (
                self.memory(plan, actual.as_deref()).unwrap_or(expected),
                actual.as_deref().is_none_or(|bytes| untouched || bytes.is_empty()),
            ),
            _ if projection.is_region() => {
                match self.with_region(plan, &file, actual.as_deref(), &expected) {
                    Ok(outcome) => outcome,
                    Err(error) => {
                        return Ok(Some(Fix::new(
                            file,
                            Some("it cannot be read"),
                            Change::Failed(error),
                        )));
                    }
                }
            }
            (_, actual) => {
                let is_cut = actual.as_ref().is_none_or(|actual| expected.starts_with(actual));
                (expected, is_cut)
            }
        };
        if actual.as_ref() == Some(&bytes) {
            return Ok(Some(Fix::new(file, None, Change::Keep)));
        }
        let is_own = untouched
            || actual.as_ref().is_some_and(|old| plan.blobs.contains_key(&BlobHash::of(old)));
        let problem = if actual.is_some() { DIFFERS } else { MISSING }.filter(|_| newer.is_empty());
        let displaced = actual.filter(|_| !is_own && !is_harmless);
        Ok(Some(Fix::new(file, problem, Change::Write { bytes, displaced })))
    }

    /// The file with this region in it, and whether every byte of `actual` survives.
    fn with_region(
        &self,
        plan: &Plan,
        file: &str,
        actual: Option<&[u8]>,
        region: &[u8],
    ) -> Result<(Vec<u8>, bool)> {
        let present = actual.filter(|bytes| !bytes.trim_ascii().is_empty());
        let recorded = || self.blob(plan.document(file)?.blob);
        let bytes = present.map(Vec::from).or_else(recorded).unwrap_or_default();
        let region = String::from_utf8_lossy(region);
        let parts = parts(file, &bytes)?;
        if present.is_some() && parts.region.as_deref() == Some(&region) {
            return Ok((bytes, true));
        }
        let whole = parts.around(&region).into_bytes();
        let survives = whole.starts_with(present.unwrap_or_default());
        Ok((whole, survives))
    }

    /// `MEMORY.md` with its author's text as it is now, or else as last recorded.
    fn memory(&self, plan: &Plan, actual: Option<&[u8]>) -> Option<Vec<u8>> {
        let present = actual.filter(|bytes| !bytes.trim_ascii().is_empty()).map(Vec::from);
        let bytes = present.or_else(|| self.blob(plan.document(kiln::MEMORY)?.blob));
        let text = bytes
            .as_deref()
            .map(|bytes| str::from_utf8(bytes).map(Into::into).or_else(|_| decode(bytes)))
            .transpose()
            .ok()?;
        let project =
            if self.folder.mounted().is_some() { self.record.home.to_str()? } else { "." };
        Some(planlog_render::kiln::memory(plan, text.as_deref(), project)?.into())
    }

    /// What a merge or a checkout has brought back from before a redaction.
    fn redaction_fixes(&self, plan: &Plan) -> Vec<Fix> {
        let problem = Some("it holds text that has been redacted");
        let blobs = plan.redacted.keys().map(|hash| Folder::blob_name(*hash));
        let present = blobs.filter(|file| self.folder.stamp(file).is_some());
        let documents =
            plan.documents.keys().filter(|_| !plan.redacted.is_empty()).filter_map(|name| {
                let hash = BlobHash::of(&self.folder.read_document(name.as_str()).ok()??);
                let bytes = self.blob(*plan.redacted.get(&hash)?)?;
                Some(Fix::new(name.as_str(), problem, Change::Write { bytes, displaced: None }))
            });
        present
            .map(|file| Fix::new(file, problem, Change::Discard(None)))
            .chain(documents)
            .collect()
    }

    fn is_out_of_gits_sight(&self, file: &str) -> bool {
        let ledger = self.session.ledger;
        let is_in_tree =
            self.folder.path().starts_with(&self.record.home) && ledger.repo.git.is_some();
        !is_in_tree || ledger.git(self.folder.path()).ignores(file)
    }

    /// A generated file that the plan no longer has goes, as after an undo or a merge.
    fn obsolete_fix(&self, plan: &Plan, file: &str) -> Option<Fix> {
        let projection = Projection::named(file).filter(|_| plan.phases.is_none())?;
        let actual = self.folder.read(file).ok()??;
        if !projection.is_region() {
            let is_recorded = plan.blobs.contains_key(&BlobHash::of(&actual));
            let is_own =
                self.is_untouched(file) || (is_recorded && !plan.originals.contains_key(file));
            let is_stale =
                is_own || ((Projection::is_stamped(&actual) || is_torn(&actual)) && !is_recorded);
            let change = Change::Discard(Some(actual).filter(|_| !is_own));
            return is_stale.then(|| Fix::new(file, Some("the plan no longer has it"), change));
        }
        let parts = parts(file, &actual).ok().filter(|parts| parts.region.is_some())?;
        let displaced = Some(actual).filter(|_| !self.is_untouched(file));
        let change = match parts.authored() {
            text if text.is_empty() => Change::Discard(displaced),
            text if text.as_bytes() == displaced.as_deref().unwrap_or_default() => return None,
            text => Change::Write { bytes: text.into(), displaced },
        };
        Some(Fix::new(file, None, change))
    }

    /// The bytes of a projection; for a region, of that alone.
    pub fn render(&mut self, plan: &Plan, projection: Projection) -> Result<Option<Vec<u8>>> {
        if projection == Projection::History {
            let name = self.name.clone();
            let view = View { name: name.as_str(), plan, blob: &|_| None };
            return Ok(projection.render(view, self.events()?));
        }
        Ok(self.view(plan, |view| projection.render(view, &[])))
    }

    pub fn view<T>(&self, plan: &Plan, look: impl FnOnce(View) -> T) -> T {
        look(View { name: self.name.as_str(), plan, blob: &|hash| self.blob(hash) })
    }

    fn make(&mut self, Fix { file, change, .. }: &Fix) -> Result<()> {
        let written = match change {
            Change::Keep => Ok(()),
            Change::Lost => return Ok(()),
            Change::Failed(error) => return Err(error.clone()),
            Change::Append(text) => self.folder.append(file, text.as_bytes()),
            Change::Discard(displaced) => {
                displaced.iter().try_for_each(|old| self.keep(file, old))?;
                self.folder.remove(file)
            }
            Change::Write { bytes, displaced } => {
                displaced.iter().try_for_each(|old| self.keep(file, old))?;
                self.folder.replace(file, bytes, must_survive(file))
            }
        };
        if file == JOURNAL {
            let journal = &mut self.cache.journal;
            journal.exact = written.is_ok();
            if journal.exact {
                (journal.faults, journal.has_stray_bytes) = (Vec::new(), false);
                (journal.has_strangers, journal.is_short) = (false, false);
                journal.stamp = self.folder.stamp(JOURNAL);
            }
        } else if written.is_ok()
            && (Projection::named(file).is_some()
                || shipyard::File::ALL.iter().any(|own| own.name() == file))
        {
            self.restamp(file);
        }
        Ok(written?)
    }

    pub fn restamp(&mut self, file: &str) {
        match self.folder.stamp(file) {
            Some(stamp) => self.cache.files.stamps.insert(file.into(), stamp),
            None => self.cache.files.stamps.remove(file),
        };
    }

    /// Puts bytes in `salvage/` before they are overwritten, and says where.
    pub fn keep(&self, file: &str, bytes: &[u8]) -> Result<()> {
        let ledger = self.session.ledger;
        // What a merge brought in may hold redacted text, and git has those bytes anyway.
        if self.cache.summary.position.redactions > 0 && ledger.git(self.folder.path()).holds(file)
        {
            return Ok(());
        }
        let kept =
            ledger.display(&self.session.store().salvage(self.name.as_str(), file, bytes)?);
        let mut notice = format!("What {file} held is kept as {kept}.");
        if file == "state.json" && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok() {
            let import = self.name.command(&format!("import {}", quote(&kept)));
            notice +=
                &format!(" An edit changes nothing by itself; `{import}` adopts it as an event.");
        }
        ledger.notice(notice);
        Ok(())
    }
}

/// Whether this is what a power cut leaves of a generated file: nothing, or a hole of zeros.
pub(crate) fn is_torn(bytes: &[u8]) -> bool {
    bytes.is_empty() || bytes.windows(4).any(|run| run == [0; 4])
}

/// Only a file that is planlog's alone needs no sync: the log shows when it is wrong.
fn must_survive(file: &str) -> Survives {
    let shipyard = shipyard::File::ALL.into_iter().find(|own| own.name() == file);
    match Projection::named(file).or(shipyard.map(Projection::Shipyard)) {
        Some(Projection::Shipyard(shipyard::File::Issues)) => Survives::New,
        Some(shared) if shared.is_region() || shared == Projection::Memory => Survives::OldOrNew,
        None if file != JOURNAL && !file.starts_with(BLOBS) => Survives::New,
        _ => Survives::Anything,
    }
}

/// A file with a generated region, taken apart. UTF-8 is left exactly as it is, line ends included.
pub(crate) fn parts(file: &str, bytes: &[u8]) -> Result<Parts> {
    let text =
        str::from_utf8(bytes).map(Into::into).or_else(|_| decode(bytes)).map_err(|error| {
            let message = format!("{file} cannot be read: {error}");
            Error::new(Code::Invalid, message, "Correct the file, then run the command again.")
        })?;
    Ok(Parts::of(&text))
}
