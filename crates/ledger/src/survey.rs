//! Works out what in a plan's folder would have to change to match its log. It changes nothing.

use std::borrow::Cow;

use planlog_documents::decode;
use planlog_format::BlobHash;
use planlog_render::{Mark, Projection, Update, shipyard};
use planlog_store::{BLOBS, Folder, JOURNAL};
use planlog_workflow::{Event, Plan, kiln};

use crate::Result;
use crate::files::{Change, Fix, is_torn, parts};
use crate::input::is_conflicted;
use crate::open::{Open, Trust};

const MISSING: Option<&str> = Some("it is missing");
const DIFFERS: Option<&str> = Some("it does not match the log");
const LOST: Option<&str> =
    Some("a recorded version that it needs is in neither the store nor the folder");

impl Open<'_, '_> {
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
        // Shipyard moves its documents when a milestone ships, so only `rebuild` puts them back.
        let restores = plan.phases.is_none() || trust == Trust::Nothing;
        for (name, (version, _)) in plan.documents.iter().filter(|_| restores) {
            if matches!(self.folder.has(name.as_str()), Ok(false)) && !is_generated(name.as_str()) {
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
            let names =
                self.file_names().into_iter().flatten().filter(|name| !is_generated(name.as_str()));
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
        let displaced = match self.folder.displaced(file) {
            Ok(old) => old.filter(|old| !plan.has_recorded(old)),
            Err(error) => return Fix::unreadable(file.into(), error.into()),
        };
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
        let actual = match self.folder.displaced(&file) {
            Ok(actual) => actual,
            Err(error) => return Ok(Some(Fix::unreadable(file, error.into()))),
        };
        if let (Projection::Shipyard(own), Some(actual), []) = (projection, &actual, newer)
            && !untouched
            && *actual != expected
            && own.allows(&expected, actual)
            && !is_conflicted(actual)
        {
            // Others may write there, and the next write records it.
            return Ok(None);
        }
        let (bytes, is_harmless) = match (projection, &actual) {
            (Projection::Memory, Some(actual)) if let Err(error) = parts(&file, actual) => {
                return Ok(Some(Fix::unreadable(file, error)));
            }
            (Projection::Memory, actual) => (
                self.memory(plan, actual.as_deref()).unwrap_or(expected),
                actual.as_deref().is_none_or(|bytes| untouched || bytes.is_empty()),
            ),
            _ if projection.is_region() => {
                match self.with_region(plan, &file, actual.as_deref(), &expected) {
                    Ok(outcome) => outcome,
                    Err(error) => return Ok(Some(Fix::unreadable(file, error))),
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
        let is_own = untouched || actual.as_ref().is_some_and(|old| plan.has_recorded(old));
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
        let recorded = || self.blob(plan.document(file)?.blob).map(Cow::from);
        let bytes = present.map(Cow::from).or_else(recorded).unwrap_or_default();
        let region = String::from_utf8_lossy(region);
        let mut parts = parts(file, &bytes)?;
        if present.is_some() && parts.region.as_deref() == Some(&region) {
            return Ok((bytes.into(), true));
        }
        // The old region can be a megabyte, and only its place is still needed.
        parts.region = parts.region.map(|_| String::new());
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
        !is_in_tree || ledger.git(self.folder.path()).ignores(file) == Ok(true)
    }

    /// A generated file that the plan no longer has goes, as after an undo or a merge.
    fn obsolete_fix(&self, plan: &Plan, file: &str) -> Option<Fix> {
        let projection = Projection::named(file).filter(|_| plan.phases.is_none())?;
        let actual = self.folder.read(file).ok()??;
        if !projection.is_region() {
            let is_recorded = plan.has_recorded(&actual);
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
}
