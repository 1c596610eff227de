//! A branch of a plan's history, held in memory, and the commands that the tests give it.

use std::collections::BTreeMap;

use planlog_format::{Actor, BlobHash, Chain, Channel, Entry, Envelope, EventId, Timestamp, Tip};
use planlog_workflow::{
    Action, Approval, Audit, Code, Command, Concern, Created, DocName, DocumentFacts, Documents,
    Event, Facts, FindingReport, Gate, Mode, Next, NoteKind, OpenGate, OtherWork, Plan, Proposal,
    Purpose, Reads, Refusal, Reply, ReplyForm, Resolution, Risk, Severity, SpecReading, StageDef,
    StageStatus, Submission, TakeOver, Timeline, TriagePath, TriageRequest, Turn, Unit,
    UnitCommand, Version, Vote, Workflow, Writes, blueprint, decide, edits, kiln, list,
};

/// Which ids a branch gives its events, and so how its ties fall.
#[derive(Clone, Copy)]
pub enum Ids {
    /// Lower than every `High` one, so that its events are replayed first.
    Low,
    High,
    Salted(u64),
}

#[derive(Clone)]
pub struct Branch {
    /// In replay order.
    pub events: Vec<Event>,
    pub plan: Plan,
    /// The documents as they stand in its folder.
    pub files: BTreeMap<DocName, DocumentFacts>,
    pub other_work: OtherWork,
    actor: Actor,
    ids: Ids,
}

impl Branch {
    pub fn new(workflow: Workflow, kiln: Option<kiln::KilnSettings>) -> Self {
        let created =
            Created { mode: Mode::Vanilla, kiln, ..Created::new("test".into(), workflow) };
        Self::begun_by(&created)
    }

    pub fn begun_by(created: &Created) -> Self {
        let actor = Actor::Human("ana".into());
        let envelope =
            Envelope::after(&Tip::default(), Timestamp::default(), actor, Channel::Terminal);
        let first = Entry::encode(&envelope, &Action::Created(Box::new(created.clone()))).unwrap();
        let events = vec![Event::from(first)];
        Self {
            plan: Plan::replay(&events).unwrap(),
            events,
            files: BTreeMap::new(),
            other_work: OtherWork::default(),
            actor: envelope.actor,
            ids: Ids::Salted(0),
        }
    }

    pub fn built_in(name: &str) -> Self {
        Self::new(Workflow::built_in(name).unwrap(), None)
    }

    pub fn blueprint() -> Self {
        Self::built_in(blueprint::NAME)
    }

    /// A Blueprint plan on the full path, with these units.
    pub fn at_challenge(units: Vec<Unit>) -> Self {
        let mut branch = Self::blueprint();
        branch.write("describe.md", "A change");
        branch.ok(triage(9, Risk::Auth)).ok(complete());
        branch.write_spec(units);
        branch.ok(complete());
        branch
    }

    /// A Blueprint plan with one unit, which has skipped every review before the stage `key`.
    pub fn at(key: &str) -> Self {
        Self::at_challenge(one_unit("a.rs")).skip_to(key)
    }

    pub fn at_execute(units: Vec<Unit>) -> Self {
        Self::at_challenge(units).skip_to("execute")
    }

    fn skip_to(mut self, key: &str) -> Self {
        while self.stage() != key {
            self.ok(skip());
        }
        self
    }

    /// A plan whose `notes.md` is to be written, approved by `roles`, and then built.
    pub fn before_approval(roles: &[&str]) -> Self {
        let mut approval = stage("approval", Purpose::Approve, &[]);
        approval.roles = strings(roles);
        let notes = stage("notes", Purpose::Write, &["notes.md"]);
        let stages = vec![notes, approval, stage("build", Purpose::Write, &[])];
        let mut branch = Self::new(Workflow { stages, ..blueprint::table() }, None);
        branch.write("notes.md", "Keep");
        branch
    }

    pub fn fork(&self, name: &str, ids: Ids) -> Self {
        Self { actor: Actor::Human(name.into()), ids, ..self.clone() }
    }

    pub fn write(&mut self, name: &str, text: &str) -> &mut Self {
        self.files.insert(DocName::known(name), DocumentFacts::new(version(text)));
        self
    }

    /// Writes the plan's spec with these units. Other units make another version.
    pub fn write_spec(&mut self, units: Vec<Unit>) -> &mut Self {
        let mut spec = DocumentFacts::new(version(&format!("{units:?}")));
        spec.spec = Some(SpecReading { units, ..SpecReading::default() });
        self.files.insert(self.plan.position.spec_file.clone(), spec);
        self
    }

    /// What the readers have found in a document that has been written.
    pub fn file(&mut self, name: &str) -> &mut DocumentFacts {
        self.files.get_mut(name).unwrap()
    }

    pub fn run(&mut self, command: Command) -> Result<(), Refusal> {
        let facts = self.facts(&command);
        self.run_with(command, &facts)
    }

    /// As the ledger does it: the spec is read too, and an edit to it is recorded first.
    pub fn run_with_spec(&mut self, command: Command) -> Result<(), Refusal> {
        let mut facts = self.facts(&command);
        let name = &self.plan.position.spec_file;
        facts.documents.insert(name.clone(), Ok(self.files[name].clone()));
        for Proposal { action, causes } in edits(&self.plan, &command, &facts) {
            self.append(&action, causes);
        }
        self.run_with(command, &facts)
    }

    pub fn run_with(&mut self, command: Command, facts: &Facts) -> Result<(), Refusal> {
        if let Some(Proposal { action, causes }) = decide(&self.plan, command, facts)? {
            self.append(&action, causes);
        }
        Ok(())
    }

    fn facts(&self, command: &Command) -> Facts {
        let mut documents = self.files.clone();
        if let Reads::Named(names) = command.reads(&self.plan) {
            documents.retain(|name, _| names.contains(name));
        }
        let mut facts = Facts {
            documents: documents.into_iter().map(|(name, document)| (name, Ok(document))).collect(),
            actor: Some(self.actor.clone()),
            ..Facts::default()
        };
        if command.needs_other_work(&self.plan) {
            facts.other_work = self.other_work.clone();
        }
        if let Command::Undo | Command::Redo = command {
            let events: Vec<_> = self.events.iter().collect();
            Timeline::add_undo_facts(&events, matches!(command, Command::Undo), &mut facts);
        }
        facts
    }

    /// Checks that `command` is allowed, and that it records nothing.
    #[track_caller]
    pub fn changes_nothing(&mut self, command: Command) -> &mut Self {
        let before = self.head();
        assert_eq!(self.ok(command).head(), before);
        self
    }

    #[track_caller]
    pub fn ok(&mut self, command: Command) -> &mut Self {
        self.run(command).unwrap();
        self
    }

    #[track_caller]
    pub fn refused(&mut self, command: Command, code: Code) -> Refusal {
        let refusal = self.run(command).unwrap_err();
        assert_eq!(refusal.code, code, "{refusal}");
        refusal
    }

    /// Adds an event past the rules, and checks that applying it is the same as replaying all.
    pub fn append(&mut self, action: &Action, causes: Vec<EventId>) {
        let tip = self.plan.position.tip();
        let at = Timestamp::default();
        let envelope =
            Envelope { causes, ..Envelope::after(&tip, at, self.actor.clone(), Channel::Terminal) };
        let encode = |salt: u64| {
            let user = Some(salt.to_string());
            Entry::encode(&Envelope { user, ..envelope.clone() }, action).unwrap()
        };
        let is_low = |entry: &Entry| entry.id().as_bytes()[0] < 0x80;
        let entry = match self.ids {
            Ids::Low => (0..u64::MAX).map(encode).find(is_low).unwrap(),
            Ids::High => (0..u64::MAX).map(encode).find(|entry| !is_low(entry)).unwrap(),
            Ids::Salted(salt) => encode(salt),
        };
        let mut applied = self.plan.clone();
        applied.apply(&Event::from(entry.clone()));
        self.take_in([entry]);
        if !action.revises_history() {
            assert_eq!(applied, self.plan, "apply and replay differ after {action:?}");
        }
    }

    /// Merges the logs. The folder stays as it is.
    pub fn merge(&mut self, other: &Self) -> &mut Self {
        self.take_in(other.events.iter().map(|event| event.entry.clone()))
    }

    pub fn cherry_pick(&mut self, other: &Self) -> &mut Self {
        self.take_in([other.events.last().unwrap().entry.clone()])
    }

    pub fn revert(&mut self, id: EventId) -> &mut Self {
        self.events.retain(|event| event.id() != id);
        self.take_in([])
    }

    fn take_in(&mut self, more: impl IntoIterator<Item = Entry>) -> &mut Self {
        let entries = self.events.drain(..).map(|event| event.entry).chain(more);
        self.events = Chain::new(entries.collect()).entries.into_iter().map(Event::from).collect();
        self.plan = Plan::replay(&self.events).unwrap();
        self
    }

    /// Tells this branch what the others have done with the units.
    pub fn look_at(&mut self, others: &[(&str, &Self)]) -> &mut Self {
        let place = |(name, other): &(&str, &Self)| (format!("branch {name}"), other.plan.clone());
        let places: Vec<_> = others.iter().map(place).collect();
        let is_here = |id: &EventId| self.events.iter().any(|event| event.id() == *id);
        self.other_work = OtherWork::of(&self.plan, &is_here, &places);
        self
    }

    pub fn head(&self) -> EventId {
        self.plan.position.head
    }

    pub fn stage(&self) -> &str {
        self.plan.position.stage().map_or("none", |stage| stage.def.key.as_str())
    }

    pub fn status(&self, key: &str) -> StageStatus {
        let position = &self.plan.position;
        position.stages[position.named(key).unwrap()].status
    }

    pub fn last_action(&self) -> &Action {
        self.events.last().unwrap().action().unwrap()
    }

    /// The gate that an answer would go to.
    #[track_caller]
    pub fn gate(&self) -> &Gate {
        self.plan.position.gate().unwrap()
    }

    /// That gate's options, with commas between them.
    #[track_caller]
    pub fn options(&self) -> String {
        list(&self.gate().options)
    }

    /// The roles whose steps are due.
    pub fn due_roles(&self) -> Vec<String> {
        Next::of(&self.plan.summary(), false).steps.into_iter().map(|step| step.role).collect()
    }

    /// Each open gate as its kind, its subject and the texts of its findings.
    pub fn gates(&self) -> Vec<String> {
        let describe = |OpenGate { gate, .. }: &OpenGate| {
            let mut findings: Vec<_> =
                gate.findings.iter().map(|id| self.plan.findings[id].text.as_str()).collect();
            findings.sort_unstable();
            let words = [gate.kind.as_str()].into_iter().chain(gate.subject.as_deref());
            words.chain(findings).collect::<Vec<_>>().join(" ")
        };
        self.plan.position.gates.iter().map(describe).collect()
    }

    /// Each approval that holds, as its role and the versions that it names.
    pub fn approvals(&self) -> BTreeMap<String, Vec<Version>> {
        let all = self.plan.position.stages.iter().flat_map(|stage| &stage.pass.approvals);
        let role = |given: &Approval| given.gate.subject.clone().unwrap_or_default();
        all.map(|given| (role(given), given.versions.values().copied().collect())).collect()
    }

    /// Answers a gate between merged histories with the side whose description has these words.
    #[track_caller]
    pub fn choose(&mut self, words: &str) -> &mut Self {
        let mut choices = self.plan.position.gates[0].choices();
        let option = choices.find(|(_, side)| side.contains(words)).unwrap().0;
        drop(choices);
        self.ok(answer(option.as_str()))
    }

    /// What the audit says of one kind.
    pub fn audit(&self, concern: Concern) -> Vec<String> {
        let all = Audit::of(&self.plan, &self.events).observations.into_iter();
        all.filter(|seen| seen.concern == concern).map(|seen| seen.detail).collect()
    }
}

/// Runs `test` on branches of ana and ben from `base`, once for each of them replayed first.
pub fn in_both_orders(base: &Branch, test: impl Fn(Branch, Branch)) {
    test(base.fork("ana", Ids::Low), base.fork("ben", Ids::High));
    test(base.fork("ana", Ids::High), base.fork("ben", Ids::Low));
}

pub fn stage(key: &str, purpose: Purpose, documents: &[&str]) -> StageDef {
    StageDef {
        key: key.parse().unwrap(),
        number: key.into(),
        title: key.into(),
        purpose,
        paths: TriagePath::ALL.into(),
        skippable: false,
        documents: documents.iter().map(|name| DocName::known(name)).collect(),
        needs_document: false,
        writes: Writes::Folder,
        task: None,
        roles: Vec::new(),
        pool: Vec::new(),
    }
}

pub fn version(text: &str) -> Version {
    let hash = BlobHash::of(text.as_bytes());
    Version { blob: hash, text: hash, private: false }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

pub fn one_unit(file: &str) -> Vec<Unit> {
    vec![unit("W1", file, &[])]
}

pub fn unit(id: &str, file: &str, deps: &[&str]) -> Unit {
    Unit { id: id.into(), files: vec![file.into()], deps: strings(deps), ..Unit::default() }
}

/// W1 needs approval, and W2 depends on it.
pub fn gated_units() -> Vec<Unit> {
    let first = Unit { gate: Some(String::new()), ..unit("W1", "a.rs", &[]) };
    vec![first, unit("W2", "b.rs", &["W1"])]
}

pub fn triage(steps: u32, risk: Risk) -> Command {
    Command::Triage(TriageRequest {
        steps,
        risks: vec![risk],
        path: None,
        reason: None,
        with: Vec::new(),
    })
}

pub fn complete() -> Command {
    complete_with("0.9")
}

pub fn complete_with(confidence: &str) -> Command {
    let confidence = Some(confidence.parse().unwrap());
    Command::Complete { stage: None, confidence, note: None, carry: None, reason: None }
}

pub fn carry() -> Command {
    Command::Complete {
        stage: None,
        confidence: None,
        note: None,
        carry: Some("Same".into()),
        reason: None,
    }
}

pub fn skip() -> Command {
    Command::Skip { stage: None, reason: "Small".into(), confidence: None }
}

pub fn regress(stage: &str) -> Command {
    Command::Regress { stage: Some(stage.into()), reason: "Rework".into() }
}

pub fn note(text: &str) -> Command {
    Command::Note {
        kind: NoteKind::ALL[0],
        text: text.into(),
        findings: Vec::new(),
        units: Vec::new(),
    }
}

pub fn report(text: &str, severity: Severity) -> FindingReport {
    FindingReport { text: text.into(), severity: Some(severity), ..FindingReport::default() }
}

pub fn critical(text: &str) -> Command {
    Command::AddFinding { report: report(text, Severity::Critical), units: Vec::new() }
}

pub fn json_reply(findings: Vec<FindingReport>) -> Reply {
    Reply::new(ReplyForm::Json, findings)
}

pub fn verdict(findings: Vec<FindingReport>) -> Command {
    Command::Verdict { reply: json_reply(findings), version: version("A verdict") }
}

pub fn resolve(findings: &str) -> Command {
    let findings = vec![findings.into()];
    Command::Resolve { findings, resolution: Resolution::Accepted, note: "Known".into() }
}

pub fn save_fixing(findings: &str) -> Command {
    Command::Save { fixes: vec![findings.into()], forget: Vec::new(), note: None }
}

/// The turn in which `role` replies with `text`.
pub fn turn(role: &str, text: &str) -> Turn {
    Turn { role: role.into(), reply: Some(version(text)), ..Turn::default() }
}

/// Ends a step with `turn`, whose reply has no findings.
pub fn submit(turn: Turn) -> Command {
    let reply = if turn.reply.is_some() { Some(json_reply(Vec::new())) } else { None };
    Command::Submit(Box::new(Submission { turn, reply, companions: Documents::new(), pass: None }))
}

pub fn vote(role: &str, vote: Vote) -> Command {
    submit(Turn { vote: Some(vote), ..turn(role, vote.as_str()) })
}

pub fn answer_without_reason(option: &str) -> Command {
    Command::Answer { option: option.into(), on: None, reason: None }
}

pub fn answer(option: &str) -> Command {
    Command::Answer { option: option.into(), on: None, reason: Some("So".into()) }
}

pub fn answer_as(role: &str, option: &str) -> Command {
    Command::Answer { option: option.into(), on: Some(role.into()), reason: Some("So".into()) }
}

pub fn claim(unit: &str) -> Command {
    Command::Unit(UnitCommand::Claim { unit: Some(unit.into()), commit: None, take_over: None })
}

pub fn claim_any() -> Command {
    Command::Unit(UnitCommand::Claim { unit: None, commit: None, take_over: None })
}

pub fn take_over(unit: &str, reason: &str) -> Command {
    let take_over = Some(TakeOver { reason: reason.into(), older_than: None });
    Command::Unit(UnitCommand::Claim { unit: Some(unit.into()), commit: None, take_over })
}

pub fn done(unit: &str) -> Command {
    Command::Unit(UnitCommand::Done {
        reason: None,
        unit: unit.into(),
        evidence: Box::default(),
        note: None,
    })
}

pub fn release(unit: &str, reason: Option<&str>) -> Command {
    Command::Unit(UnitCommand::Release { unit: unit.into(), reason: reason.map(String::from) })
}

/// Whether a person's `command`, given to `plan`, is the one that made `action`.
pub fn repeats(plan: &Plan, command: Command, action: &Action) -> bool {
    planlog_workflow::is_retry(plan, command, action, &"human:tester".parse().unwrap())
}
