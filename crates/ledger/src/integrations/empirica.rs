//! Forwards assessments, findings, mistakes and dead ends to an installed `empirica`.
//!
//! That tool can upload what it is given, so only the user's own settings can turn this on.

use std::time::Duration;

use planlog_store::Access;
use planlog_workflow::{Action, AssessmentPhase, Event, NoteKind, clip};
use serde_json::{Value, json};

use crate::env::program;
use crate::open::Ledger;
use crate::write::Outcome;

/// How long one run of `empirica` may take.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// How much of an assessment's note is sent.
const MAX_REASONING_CHARS: usize = 5_000;
/// The one verb that takes its input as flags, and not as JSON.
const MISTAKE_VERB: &str = "mistake-log";

impl Ledger {
    /// Tells Empirica of a write's events. They are stored already, so a failure is only a notice.
    pub(crate) fn forward_to_empirica(&self, outcome: &Outcome) {
        let actions = outcome.events.iter().filter_map(Event::action);
        let calls: Vec<_> = actions.flat_map(calls_for).collect();
        if calls.is_empty() {
            return;
        }
        if let Err(problem) = self.send_to_empirica(outcome, calls) {
            self.env.notice(format!("Empirica did not get this: {problem}."));
        }
    }

    fn send_to_empirica(&self, outcome: &Outcome, calls: Vec<Call>) -> Result<(), String> {
        let session_id = self.empirica_session(outcome)?;
        for mut call in calls {
            call.input["session_id"] = json!(session_id);
            self.run_empirica(&call)?;
        }
        Ok(())
    }

    /// The id of the plan's session in Empirica. It is made on first use, and kept in the store.
    fn empirica_session(&self, outcome: &Outcome) -> Result<String, String> {
        let key = format!("empirica/{}", outcome.plan.position.origin);
        if let Ok(Some(id)) = self.session(Access::Read, |session| Ok(session.store.local(&key)?)) {
            return Ok(id);
        }
        let create = Call { verb: "session-create", input: json!({ "ai_id": "planlog" }) };
        let reply = self.run_empirica(&create)?;
        let id = reply["session_id"].as_str().ok_or("it gave no session id")?;
        self.session(Access::Write, |session| Ok(session.store.set_local(&key, &id)?))
            .map_err(|error| error.to_string())?;
        Ok(id.into())
    }

    /// Returns the program's reply, or in words why there is none.
    fn run_empirica(&self, call: &Call) -> Result<Value, String> {
        let input = call.input.to_string().into();
        match program::run_within(TIME_LIMIT, "empirica", &call.arguments(), self.checkout(), input)
        {
            Ok(Some(reply)) => Ok(serde_json::from_slice(&reply).unwrap_or_default()),
            Ok(None) => Err(format!("`empirica {}` failed", call.verb)),
            Err(error) => Err(format!("it could not be started ({error})")),
        }
    }
}

/// One run of `empirica`.
struct Call {
    verb: &'static str,
    /// A JSON object.
    input: Value,
}

impl Call {
    fn finding(text: &str) -> Self {
        Self { verb: "finding-log", input: json!({ "finding": text }) }
    }

    fn dead_end(approach: &str, why: &str) -> Self {
        Self { verb: "deadend-log", input: json!({ "approach": approach, "why_failed": why }) }
    }

    fn arguments(&self) -> Vec<String> {
        let mut arguments = vec![self.verb.to_owned(), "--output".into(), "json".into()];
        if self.verb == MISTAKE_VERB {
            for (key, value) in self.input.as_object().into_iter().flatten() {
                let flag = key.replace('_', "-");
                arguments.push(format!("--{flag}={}", value.as_str().unwrap_or_default()));
            }
        } else {
            arguments.push("-".into());
        }
        arguments
    }
}

/// The call for the action itself, and one for each finding that it raised. Imported findings are
/// old ones, and are not sent.
fn calls_for(action: &Action) -> Vec<Call> {
    let mut calls: Vec<_> = own_call(action).into_iter().collect();
    if !matches!(action, Action::Imported(_))
        && let Some(review) = action.review()
    {
        calls.extend(review.findings.iter().map(|raised| Call::finding(&raised.finding.text)));
    }
    calls
}

/// Only these four types of action are sent. A new type is not, unless it is added here.
fn own_call(action: &Action) -> Option<Call> {
    match action {
        Action::Assessed { phase, vectors, note } => {
            let verb = if *phase == AssessmentPhase::Preflight {
                "preflight-submit"
            } else {
                "postflight-submit"
            };
            let reasoning = clip(note.as_deref().unwrap_or_default(), MAX_REASONING_CHARS);
            Some(Call { verb, input: json!({ "vectors": vectors, "reasoning": reasoning }) })
        }
        Action::Noted { kind: NoteKind::Insight, text, .. } => Some(Call::finding(text)),
        Action::Noted { kind: NoteKind::DeadEnd, text, .. } => Some(Call::dead_end(text, text)),
        Action::Noted { kind: NoteKind::Mistake, text, .. } => {
            Some(Call { verb: MISTAKE_VERB, input: json!({ "mistake": text, "why_wrong": text }) })
        }
        Action::Completed(done) => {
            let confidence =
                done.confidence.map(|value| format!(" at {value}")).unwrap_or_default();
            let note = done.note.as_deref().unwrap_or_default();
            Some(Call::finding(&format!("{} completed{confidence}. {note}", done.stage)))
        }
        Action::StepFailed { stage, turn } => {
            let failure = turn.failure.as_ref()?;
            Some(Call::dead_end(&format!("{} in {stage}", turn.role), &failure.reason))
        }
        _ => None,
    }
}
