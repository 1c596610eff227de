//! Reads the documents that a command looks at, and turns them into facts for the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

use planlog_format::{BlobHash, Channel};
use planlog_render::Owner;
use planlog_store::Stamp;
use planlog_workflow::{
    Command, DocName, DocumentFacts, Facts, Plan, Reads, Refusal, TriagePath, TriageRequest,
    Version, count,
};

use super::{Transaction, read_draft};
use crate::code::Baseline;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::registry;
use crate::text::input::lossy_text;
use crate::text::secrets;

/// What a command has read before the rules decide on it.
#[derive(Default)]
pub(crate) struct Gathered {
    pub facts: Facts,
    /// The bytes of each version that the facts or the command name.
    pub blobs: BTreeMap<BlobHash, Vec<u8>>,
    /// The stamps of the documents that are read again only when touched. Each is taken before the
    /// reading, so that an edit meanwhile is not missed.
    pub stamps: BTreeMap<DocName, Option<Stamp>>,
    /// Why documents could not be read. In `facts`, a refusal with the same message stands in for
    /// each of these, since the rules know no other kind of error.
    pub failures: Vec<Error>,
    /// The baseline from which the plan's work goes on, once the code in `facts` is recorded.
    pub baseline: Option<Baseline>,
}

impl Gathered {
    /// Notes that a document cannot be read. That fails only a command whose rules need the
    /// document.
    fn add_failure(&mut self, name: DocName, failure: Error) {
        let stand_in = failure.code().because(failure.to_string(), "");
        self.facts.documents.insert(name, Err(stand_in));
        self.failures.push(failure);
    }

    /// The failure that a refusal of the rules stands for, or else the refusal itself.
    pub fn cause_of(&self, refusal: Refusal) -> Error {
        let failure = self.failures.iter().find(|failure| failure.to_string() == refusal.message);
        failure.cloned().unwrap_or_else(|| refusal.into())
    }
}

impl Transaction<'_> {
    /// Reads the documents that `command` needs. A document that cannot be recorded is noted in the
    /// facts, and does not fail this call.
    pub fn gather(&self, plan: &Plan, command: &Command, writer: &Writer) -> Result<Gathered> {
        let reads = command.reads(plan);
        let names = self.names_to_read(plan, &reads)?;
        let mut gathered = Gathered::default();
        for name in names.iter().filter(|name| self.is_watched(plan, name)) {
            gathered.stamps.insert(name.clone(), self.folder().files.stamp(name.as_str()));
        }

        // An unchanged document stays as private as it was recorded, unless all are being saved.
        let mut privacy_unknown = Vec::new();
        for name in names {
            let bytes = match self.document_bytes(plan, command, &name) {
                Ok(Some(bytes)) => bytes,
                Ok(None) => continue,
                Err(error) => {
                    gathered.add_failure(name, error);
                    continue;
                }
            };
            match self.read_checked_draft(plan, &name, bytes, writer) {
                Ok((draft, bytes)) => {
                    if reads == Reads::All || has_new_text(plan, &name, &draft) {
                        privacy_unknown.push(name.clone());
                    }
                    gathered.blobs.insert(draft.version.blob, bytes);
                    gathered.facts.documents.insert(name, Ok(draft));
                }
                Err(refusal) => {
                    gathered.facts.documents.insert(name, Err(refusal));
                }
            }
        }

        self.withhold_private_text(&mut gathered.facts, &privacy_unknown, writer)?;
        // A blob that seemed to be missing may have been a failure of the store.
        self.session().store.check()?;
        Ok(gathered)
    }

    /// The documents that a command asks for, and the watched ones that someone may have edited.
    fn names_to_read(&self, plan: &Plan, reads: &Reads) -> Result<BTreeSet<DocName>> {
        let mut names = match reads {
            Reads::Named(names) => names.iter().cloned().collect(),
            Reads::All => self.document_names(plan)?,
        };
        let spec = &plan.position.spec_file;
        let expected = self.folder().table.layout.always_saved.iter();
        let expected: Vec<_> = expected.map(|name| DocName::known(name)).collect();
        let watched: Vec<_> = if self.driver().watches_documents() {
            let known = plan.documents.keys().chain([spec]).chain(&expected);
            known.filter(|name| self.is_watched(plan, name)).collect()
        } else if plan.position.is_specified() && plan.spec.settled.is_some() {
            vec![spec]
        } else {
            Vec::new()
        };
        let touched = watched.into_iter().filter(|name| !self.folder().is_untouched(name.as_str()));
        names.extend(touched.cloned());
        Ok(names)
    }

    /// Whether an edit to the document is recorded by whichever write comes next.
    fn is_watched(&self, plan: &Plan, name: &DocName) -> bool {
        *name == plan.position.spec_file
            || (self.driver().watches_documents()
                && self.folder().table.owner(name.as_str()) == Owner::Author)
    }

    /// The bytes of a document's file. If the file is missing, they are its recorded version, the
    /// text that a new plan was given, or the description that a triage writes for a plan that has none.
    fn document_bytes(
        &self,
        plan: &Plan,
        command: &Command,
        name: &DocName,
    ) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.folder().files.read_document(name.as_str())? {
            return Ok(Some(bytes));
        }
        if let Some(recorded) = plan.document(name.as_str()) {
            let bytes = self.log().blob(recorded.blob);
            return Ok(bytes.map(|bytes| registry::as_written(plan, name.as_str(), bytes)));
        }
        if let Some((_, bytes)) = self.first_document.as_ref().filter(|(first, _)| first == name) {
            return Ok(Some(bytes.clone()));
        }
        if name.as_str() == DocName::DESCRIPTION {
            return Ok(first_description(self.name().as_str(), plan, command));
        }
        Ok(None)
    }

    /// As [`read_draft`], and refuses new text that holds a credential. The version is private if
    /// the recorded version is.
    fn read_checked_draft(
        &self,
        plan: &Plan,
        name: &DocName,
        bytes: Vec<u8>,
        writer: &Writer,
    ) -> Result<(DocumentFacts, Vec<u8>), Refusal> {
        let recorded = plan.document(name.as_str());
        let (mut draft, bytes) = read_draft(name, bytes, Some(&plan.position))?;
        if has_new_text(plan, name, &draft) && !writer.not_a_secret {
            self.check_for_secrets(name, &bytes, recorded, writer)?;
        }
        draft.version.private = recorded.is_some_and(|version| version.private);
        Ok((draft, bytes))
    }

    /// Asks git which documents in `privacy_unknown` are private, and then takes the words of every
    /// private document out of `facts`.
    fn withhold_private_text(
        &self,
        facts: &mut Facts,
        privacy_unknown: &[DocName],
        writer: &Writer,
    ) -> Result<()> {
        let private =
            self.folder().private_among(privacy_unknown.iter().map(DocName::as_str), writer)?;
        for (name, draft) in &mut facts.documents {
            let Ok(draft) = draft else { continue };
            if privacy_unknown.contains(name) {
                draft.version.private = private.contains(name.as_str());
            }
            if !draft.version.private {
                continue;
            }
            if !draft.findings.is_empty() {
                self.session().env.notice(format!(
                    "Git ignores {name}, so the findings in it are not taken up. `planlog finding add` records one."
                ));
            }
            withhold(draft);
        }
        Ok(())
    }

    /// Refuses `bytes` if they hold a credential that the `recorded` version does not hold already.
    pub fn check_for_secrets(
        &self,
        name: &DocName,
        bytes: &[u8],
        recorded: Option<Version>,
        writer: &Writer,
    ) -> Result<(), Refusal> {
        let is_unasked = writer.channel == Channel::Hook;
        let check = if is_unasked { secrets::check_with_passwords } else { secrets::check };
        let text = lossy_text(bytes);
        // Most texts hold no credential, and then the recorded version need not be loaded.
        if check(&text, &[], name.as_str()).is_ok() {
            return Ok(());
        }
        let earlier = recorded.and_then(|version| self.log().blob(version.blob));
        let earlier_text = lossy_text(&earlier.unwrap_or_default());
        check(&text, &[&earlier_text], name.as_str())
    }

    /// The documents that the stages name, and whatever else the author keeps in the folder.
    fn document_names(&self, plan: &Plan) -> Result<BTreeSet<DocName>> {
        let of_stages =
            (0..plan.position.stages.len()).flat_map(|index| plan.position.documents_of(index));
        let table = &self.folder().table;
        let mut others = self.folder().file_names()?;
        others.retain(|name| match table.projection(name.as_str()) {
            Some(projection) => projection.is_region(),
            None => !table.layout.never_saved.contains(&name.as_str()),
        });
        if table.layout.saves_only_markdown {
            let is_markdown = |end: &OsStr| end.eq_ignore_ascii_case("md");
            others.retain(|name| Path::new(name.as_str()).extension().is_some_and(is_markdown));
        }
        let always = table.layout.always_saved.iter().map(|name| DocName::known(name));
        Ok(of_stages.chain(others).chain(always).collect())
    }
}

/// Whether the text of `draft` differs from the recorded version, or there is no recorded version.
fn has_new_text(plan: &Plan, name: &DocName, draft: &DocumentFacts) -> bool {
    plan.document(name.as_str()).is_none_or(|recorded| recorded.text != draft.version.text)
}

/// Keeps the words of a document that git ignores out of the log. Only the shape of its work
/// graph remains.
fn withhold(draft: &mut DocumentFacts) {
    draft.findings.clear();
    draft.unread_findings.clear();
    draft.premortem = None;
    draft.decisions.clear();
    draft.unread_decisions.clear();
    for pick in &mut draft.picks {
        pick.reason = Some("(git ignores the document that says why)".into());
        pick.question = None;
    }
    if let Some(outline) = &mut draft.outline {
        outline.risks.clear();
        outline.phases.fill("(git ignores the plan)".into());
    }
    if let Some(spec) = &mut draft.spec {
        // The person is still sent to the questions. Their number is in the text, so that a decision
        // on these does not also settle one that is added later.
        let questions = std::mem::take(&mut spec.digest).open_questions.len();
        if questions > 0 {
            let questions = count(questions, "open question");
            spec.digest.open_questions =
                vec![format!("The {questions} in the spec, which git ignores")];
        }
        if spec.problem.is_some() {
            spec.problem = Some("its work units cannot be read".into());
        }
        for unit in &mut spec.units {
            unit.label = None;
            unit.description.clear();
            unit.files.clear();
            unit.assignment = None;
            unit.verification = None;
            if let Some(reason) = &mut unit.gate {
                reason.clear();
            }
        }
    }
}

/// The description that a triage writes. Any other command writes none.
fn first_description(name: &str, plan: &Plan, command: &Command) -> Option<Vec<u8>> {
    let Command::Triage(TriageRequest { steps, risks, path, .. }) = command else { return None };
    let path = path.unwrap_or(TriagePath::recommended(*steps, risks));
    Some(planlog_render::first_description(name, plan.about(), *steps, risks, path).into())
}
