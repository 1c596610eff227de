//! Brings hand-kept folders in, and later adopts what other tools write to them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planlog_documents::legacy::{self, Drift};
use planlog_documents::{conflict_line, decode};
use planlog_format::{BlobHash, Channel};
use planlog_render::Projection;
use planlog_store::{Access, Folder, JOURNAL};
use planlog_workflow::*;
use serde::Serialize;

use crate::open::{Open, Trust};
use crate::session::Session;
use crate::{
    Error, Ledger, PlanName, Reference, Result, Standing, Writer, facts, inferred, read_input, repo,
};

const STATE: &str = "state.json";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportOutcome {
    /// It had no ledger.
    Imported,
    /// It had one, and edits made since were adopted.
    Adopted,
    Unchanged,
}

/// What an import did to one folder, or in a dry run would do.
pub struct ImportReport {
    pub outcome: ImportOutcome,
    pub standing: Standing,
    /// Where the folder's files contradict each other or today's rules.
    pub drift: Vec<Drift>,
    /// It was from before Blueprint v2, and got that version's defaults.
    pub migrated: bool,
    pub files: usize,
    pub findings: usize,
    pub decisions: usize,
}

/// One plan to import, and where its files are.
struct Source {
    name: PlanName,
    /// Its stage table, if it is new.
    workflow: Workflow,
    /// A folder elsewhere, which is copied in and left as it is.
    outside: Option<PathBuf>,
    /// A `state.json` elsewhere, such as one in `salvage/`.
    state: Option<PathBuf>,
}

impl Ledger {
    /// Imports `paths`, or the named plan, or every hand-kept folder. One that fails is left as
    /// it was, and does not stop the others.
    pub fn import(
        &self,
        name: Option<&PlanName>,
        paths: &[PathBuf],
        writer: &Writer,
        dry_run: bool,
    ) -> Result<Vec<(String, Result<ImportReport>)>> {
        let writer = Writer { channel: Channel::Import, key: None, ..writer.clone() };
        let mut reports = Vec::new();
        for (label, source) in self.sources(name, paths)? {
            let report = source.and_then(|source| {
                let access = if dry_run { Access::Memory } else { Access::Write };
                let import = |session: &Session| session.import(&source, &writer, dry_run);
                self.session_creating(access, import).map_err(|error| error.about(&source.name))
            });
            reports.push((label, report));
        }
        Ok(reports)
    }

    fn sources(
        &self,
        name: Option<&PlanName>,
        paths: &[PathBuf],
    ) -> Result<BTreeMap<String, Result<Source>>> {
        let checkout = &self.repo.checkout;
        let own =
            |name: &PlanName| repo::folder(checkout, name).map(|folder| folder.path().to_owned());
        let shelves = [Shelf::Plans, Shelf::Specs]
            .iter()
            .map(|shelf| repo::plans(checkout, *shelf))
            .collect::<Result<Vec<_>>>()?;
        let shelves: Vec<_> = shelves.iter().flat_map(|shelf| shelf.canonicalize()).collect();
        let is_shelved = |folder: &Path| shelves.iter().any(|shelf| folder.parent() == Some(shelf));
        let shipyard = Some(checkout.join(Shelf::Shipyard.as_str())).filter(|path| path.is_dir());
        let everything = name
            .map_or(Ok(shelves.iter().cloned().chain(shipyard).collect()), |name| {
                own(name).map(|path| vec![path])
            })?;
        let mut sources = BTreeMap::new();
        for path in if paths.is_empty() { &everything } else { paths } {
            let path = path.canonicalize().map_err(Error::io(path))?;
            let (path, state) = match path.parent().filter(|_| path.is_file()) {
                Some(parent) if is_shelved(parent) || inferred::is_sign(&path) => {
                    (parent.into(), None)
                }
                Some(_) => {
                    let name =
                        self.session(Access::Read, |session| Ok(session.select(name)?.name))?;
                    (own(&name)?, Some(path))
                }
                None => (path, None),
            };
            let mut folders = plan_folders(&path);
            if state.is_some() {
                folders = vec![path];
            } else if folders.is_empty() && (name.is_some() || !paths.is_empty()) {
                let message = format!(
                    "{} holds no plan: there is no {STATE}, phase3-synthesis.md, requirements.md or design.md",
                    self.display(&path)
                );
                return Err(Error::new(
                    Code::NotFound,
                    message,
                    "Name a plan's folder, or a folder of plans.",
                ));
            }
            for folder in folders {
                let label = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let is_shipyard =
                    inferred::workflow_of(&folder) == Some(phases::NAME) && !is_shelved(&folder);
                let label = if is_shipyard { "shipyard".into() } else { label };
                let source = label.parse().and_then(|name: PlanName| {
                    let workflow =
                        self.workflow(inferred::workflow_of(&folder).unwrap_or("blueprint"))?;
                    let usual = repo::folder_on(checkout, workflow.shelf, &name)?;
                    let is_here = state.is_some()
                        || usual.path().canonicalize().is_ok_and(|own| own == folder)
                        || (is_shelved(&folder) && folder.join(JOURNAL).exists());
                    if !is_here && folder.is_dir() && checkout.starts_with(&folder) {
                        let hint = format!(
                            "Put the plan's files in a folder of their own under {}.",
                            workflow.shelf
                        );
                        return Err(Error::new(
                            Code::Invalid,
                            "that folder holds the whole checkout",
                            hint,
                        ));
                    }
                    Ok(Source {
                        name,
                        workflow,
                        outside: (!is_here).then_some(folder),
                        state: state.clone(),
                    })
                });
                sources.insert(label, source);
            }
        }
        Ok(sources)
    }
}

/// How a plan begins whose folder was there first.
pub(crate) fn first_event(name: &PlanName, workflow: Workflow) -> Created {
    let (summary, preference) = (None, None);
    Created {
        name: name.to_string(),
        summary,
        mode: Mode::Debate,
        kiln: None,
        preference,
        workflow,
    }
}

/// The plans on `path`'s shelves, if it is a checkout; else `path` if it is a plan's folder; else
/// the plans in it.
fn plan_folders(path: &Path) -> Vec<PathBuf> {
    let is_plan = |folder: &PathBuf| inferred::workflow_of(folder).is_some();
    let shelved: Vec<_> =
        repo::folders(path).into_iter().map(|(_, folder)| folder).filter(is_plan).collect();
    match path.to_owned() {
        _ if !shelved.is_empty() => shelved,
        path if is_plan(&path) => vec![path],
        path => fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_plan)
            .collect(),
    }
}

impl Session<'_> {
    fn import(&self, source: &Source, writer: &Writer, dry_run: bool) -> Result<ImportReport> {
        let (name, checkout) = (&source.name, &self.ledger.repo.checkout);
        if let Some(outside) = source.outside.as_ref().filter(|_| !dry_run) {
            let (target, taken) = (
                repo::folder_on(checkout, source.workflow.shelf, name)?,
                repo::folder(checkout, name)?,
            );
            if taken.path() != target.path() && taken.stamp(JOURNAL).is_some() {
                let hint = "Give the folder another name, then import it again.";
                return Err(Error::new(
                    Code::Exists,
                    format!("another plan is named {name}"),
                    hint,
                ));
            }
            copy_in(outside, &target, name)?;
        }
        let (mut open, plan, created) = match Open::find(self, name, Trust::Caches)? {
            Some(mut open) => {
                open.obstacle().map_or(Ok(()), Err)?;
                let plan = open.load()?;
                (open, plan, None)
            }
            None => {
                let created = first_event(name, source.workflow.clone());
                let (mut open, plan, event) = self.begin(name, checkout, writer, created)?;
                if let Some(outside) = source.outside.clone().filter(|_| dry_run) {
                    open.folder = Folder::new(outside);
                }
                (open, plan, Some(event))
            }
        };
        if plan.phases.is_some() {
            return open.import_phases(plan, created, writer, dry_run);
        }
        let is_new = created.is_some();
        let mut replaced = open.foreign_files(&plan, is_new)?;
        if let Some(path) = &source.state {
            replaced.insert(DocName::known(STATE), read_input(path)?);
        }
        let (mut command, mut drift, mut migrated) = (Command::SAVE, Vec::new(), false);
        if plan.position.is_blueprint() {
            let adoption;
            (adoption, drift) = open.adoption(&plan, &replaced, is_new, writer)?;
            migrated = adoption.state.as_ref().is_some_and(|state| state.pre_v2);
            command = Command::Import(Box::new(adoption));
        } else if is_new {
            let state = Some(open.inferred_state(&plan.position));
            command = Command::Import(Box::new(Adoption {
                state,
                originals: open.originals(&plan, &replaced, writer)?,
                ..Adoption::default()
            }));
        } else if replaced.contains_key(STATE) {
            let message = format!("only a Blueprint plan can adopt an edit to {STATE}");
            return Err(Error::new(
                Code::NotAllowed,
                message,
                "Run `planlog rebuild`, which keeps a copy of it.",
            ));
        }
        let mut gathered = open.gather(&plan, &command, writer.not_a_secret)?;
        gathered.blobs.extend(replaced.into_values().map(|bytes| (BlobHash::of(&bytes), bytes)));
        let events = open.propose(&plan, writer, command, &gathered)?;

        let (outcome, files, findings, decisions) = match events.last().and_then(Event::action) {
            Some(Action::Imported(new)) => (
                if is_new { ImportOutcome::Imported } else { ImportOutcome::Adopted },
                new.documents.len() + new.originals.len(),
                new.review.findings.len(),
                new.decisions.len(),
            ),
            Some(Action::Saved(saved)) => {
                (ImportOutcome::Adopted, saved.documents.len(), 0, saved.decisions.len())
            }
            _ => (ImportOutcome::Unchanged, 0, 0, 0),
        };
        let standing = if dry_run {
            let mut plan = plan;
            events.iter().for_each(|event| plan.apply(event));
            Standing { summary: plan.summary(), ..open.standing() }
        } else {
            // Adopted files differ from the log anywhere, so none can be appended to.
            open.cache.files.written = None;
            let standing =
                open.record(plan, created.into_iter().chain(events).collect(), &gathered)?.standing;
            if is_new {
                open.warn_if_ignored();
            }
            standing
        };
        Ok(ImportReport { outcome, standing, drift, migrated, files, findings, decisions })
    }
}

impl Open<'_, '_> {
    /// The files with a generated one's name that planlog has neither written nor kept.
    fn foreign_files(&mut self, plan: &Plan, is_new: bool) -> Result<BTreeMap<DocName, Vec<u8>>> {
        let mut foreign = BTreeMap::new();
        for name in self.file_names().into_iter().chain([DocName::known(STATE)]) {
            let Some(projection) = Projection::named(name.as_str()) else { continue };
            if projection.is_region() || self.is_untouched(name.as_str()) {
                continue;
            }
            let Some(bytes) = self.folder.read_document(name.as_str())? else { continue };
            let is_known = plan.blobs.contains_key(&BlobHash::of(&bytes));
            if is_new || !(is_known || self.is_own_copy(plan, projection, &bytes)?) {
                foreign.insert(name, bytes);
            }
        }
        Ok(foreign)
    }

    /// Whether there is nothing in these bytes to adopt, as in a generated file that is out of date.
    fn is_own_copy(&mut self, plan: &Plan, projection: Projection, bytes: &[u8]) -> Result<bool> {
        let is_derived = matches!(projection, Projection::History | Projection::WorkGraph);
        Ok((is_derived && Projection::is_stamped(bytes))
            || crate::files::is_torn(bytes)
            || self.render(plan, projection)?.is_some_and(|now| now.starts_with(bytes)))
    }

    /// The `state.json` from which `edited` was made, which it names. A file that is merely out
    /// of date, as after a reset, must not be taken for an edit that moves the plan back.
    fn unedited_state(&mut self, plan: &Plan, edited: Option<&str>) -> Result<String> {
        let named = edited.and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
        let named = named.as_ref().and_then(|file| file["planlog"]["last_move"].as_str());
        let mut then = None;
        if let Some(id) = named.filter(|id| *id != plan.position.last_move.short()) {
            let events = self.events()?;
            then = Reference::IdPrefix(id.into())
                .cut(events.to_vec())
                .ok()
                .and_then(|events| Plan::replay(&events));
        }
        Ok(String::from_utf8_lossy(&self.file(then.as_ref().unwrap_or(plan), STATE)?).into())
    }

    /// The versions under which the files that generated ones replace are kept.
    fn originals(
        &self,
        plan: &Plan,
        replaced: &BTreeMap<DocName, Vec<u8>>,
        writer: &Writer,
    ) -> Result<Documents> {
        let private = self.private(replaced.keys().map(DocName::as_str));
        let version = |(name, bytes): (&DocName, &Vec<u8>)| {
            if !writer.not_a_secret {
                self.check_for_secrets(name, bytes, plan.originals.get(name).copied())?;
            }
            let private = private.contains(name.as_str());
            Ok((
                name.clone(),
                Version { blob: BlobHash::of(bytes), text: facts::text_hash(bytes), private },
            ))
        };
        replaced.iter().map(version).collect()
    }

    fn adoption(
        &mut self,
        plan: &Plan,
        replaced: &BTreeMap<DocName, Vec<u8>>,
        is_new: bool,
        writer: &Writer,
    ) -> Result<(Adoption, Vec<Drift>)> {
        if replaced.is_empty() {
            return Ok(Default::default());
        }
        let hint = if is_new {
            "Correct the file, then run `planlog import`."
        } else {
            "Correct the file, or run `planlog rebuild`, which keeps a copy of it."
        };
        let unreadable = |message: String| Error::new(Code::Invalid, message, hint);
        let mut texts = BTreeMap::new();
        for (name, bytes) in replaced {
            if let Some(line) = decode(bytes).as_deref().ok().and_then(conflict_line) {
                return Err(unreadable(format!(
                    "{name} has merge-conflict markers, from line {line}"
                )));
            }
        }
        let originals = self.originals(plan, replaced, writer)?;
        for (name, bytes) in replaced {
            let (text, private) = (decode(bytes), originals[name].private);
            match text {
                Err(error) if name.as_str() == STATE => {
                    return Err(unreadable(format!("{name}: {error}")));
                }
                // The state is the plan itself; of other ignored files nothing may reach the log.
                Ok(text) if !private || name.as_str() == STATE => {
                    _ = texts.insert(name.as_str(), text)
                }
                _ => {}
            }
        }

        let own_state = self.unedited_state(plan, texts.get(STATE).map(AsRef::as_ref))?;
        let document =
            |name| Some(decode(&self.folder.read_document(name).ok()??).ok()?.into_owned());
        let (spec, description) = (document(DocName::SPEC), document(DocName::DESCRIPTION));
        let is_private = !self.private([DocName::DESCRIPTION]).is_empty();
        let text = |name| texts.get(name).map(AsRef::as_ref);
        let read = |folder| {
            legacy::read(folder, &Workflow::blueprint()).map_err(|error| unreadable(error.0))
        };
        let folder = legacy::Folder {
            state: text(STATE).unwrap_or(&own_state),
            manifest: text("manifest.json"),
            work_graph: text("work-graph.json"),
            spec: spec.as_deref(),
            description: description.as_deref().filter(|_| is_new && !is_private),
        };
        let reading = read(folder)?;
        let unedited = (!is_new).then(|| read(legacy::Folder { state: &own_state, ..folder }));
        let adoption = Adoption {
            state: text(STATE).map(|_| reading.state),
            unedited: unedited.transpose()?.map(|reading| reading.state),
            originals,
            decisions: reading.decisions,
            manifest_extras: reading.manifest_extras,
            graph_units: reading.graph_units,
        };
        Ok((adoption, reading.drift))
    }
}

/// Copies a plan's folder into the checkout. Files that an earlier, interrupted copy left are
/// passed over; a different file of the same name stops it before anything is written.
fn copy_in(source: &Path, target: &Folder, name: &PlanName) -> Result<()> {
    let mut missing = Vec::new();
    for entry in
        walkdir::WalkDir::new(source).into_iter().flatten().filter(|e| e.file_type().is_file())
    {
        let relative = entry.path().strip_prefix(source).unwrap_or(entry.path());
        let file = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let bytes = fs::read(entry.path()).map_err(Error::io(entry.path()))?;
        match target.read(&file)? {
            None => missing.push((file, bytes)),
            Some(there) if there == bytes || target.blob(BlobHash::of(&bytes)).is_some() => {}
            Some(_) => {
                let message =
                    format!("this checkout already has a {name}, with a different {file}");
                let hint = "Give one of the two folders another name, then import it again.";
                return Err(Error::new(Code::Exists, message, hint));
            }
        }
    }
    Ok(missing.iter().try_for_each(|(file, bytes)| target.write(file, bytes))?)
}
