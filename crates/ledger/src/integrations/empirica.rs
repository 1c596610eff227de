//! Forwards assessments, findings, mistakes and dead ends to an installed `empirica`.
//!
//! That tool can upload what it is given, so only the user's own settings can turn this on.

use std::time::Duration;

use planlog_store::Access;
use planlog_workflow::{Action, Event, NoteKind, clip};
use serde_json::{Value, json};

use crate::env::program;
use crate::open::Ledger;
use crate::write::Outcome;

const WAIT: Duration = Duration::from_secs(20);

impl Ledger {
    /// The ledger has the events already, so a failure here is only reported.
    pub(crate) fn forward_to_empirica(&self, outcome: &Outcome) {
        let calls: Vec<_> =
            outcome.events.iter().filter_map(Event::action).flat_map(calls).collect();
        if calls.is_empty() {
            return;
        }
        let forward = || {
            let session = self.empirica_session(outcome)?;
            calls.into_iter().try_for_each(|(verb, mut input)| {
                input["session_id"] = json!(session);
                self.empirica(verb, &input).map(drop)
            })
        };
        if let Err(problem) = forward() {
            self.env.notice(format!("Empirica did not get this: {problem}."));
        }
    }

    fn empirica_session(&self, outcome: &Outcome) -> Result<String, String> {
        let key = format!("empirica/{}", outcome.plan.position.origin);
        if let Ok(Some(session)) =
            self.session(Access::Read, |session| Ok(session.store.local(&key)?))
        {
            return Ok(session);
        }
        let reply = self.empirica("session-create", &json!({ "ai_id": "planlog" }))?;
        let id = reply["session_id"].as_str().ok_or("it gave no session id")?;
        self.session(Access::Write, |session| Ok(session.store.set_local(&key, &id)?))
            .map_err(|error| error.to_string())?;
        Ok(id.into())
    }

    fn empirica(&self, verb: &str, input: &Value) -> Result<Value, String> {
        let mut arguments = vec![verb.to_owned(), "--output".into(), "json".into()];
        match input.as_object() {
            // This one verb takes flags, and no JSON.
            Some(fields) if verb == "mistake-log" => {
                for (key, value) in fields {
                    arguments.push(format!(
                        "--{}={}",
                        key.replace('_', "-"),
                        value.as_str().unwrap_or_default()
                    ));
                }
            }
            _ => arguments.push("-".into()),
        }
        match program::run_within(
            WAIT,
            "empirica",
            &arguments,
            self.checkout(),
            input.to_string().into(),
        ) {
            Ok(Some(reply)) => Ok(serde_json::from_slice(&reply).unwrap_or_default()),
            Ok(None) => Err(format!("`empirica {verb}` failed")),
            Err(error) => Err(format!("it could not be started ({error})")),
        }
    }
}

fn calls(action: &Action) -> Vec<(&'static str, Value)> {
    let finding = |text: &str| ("finding-log", json!({ "finding": text }));
    let dead_end = |approach: &str, why: &str| {
        ("deadend-log", json!({ "approach": approach, "why_failed": why }))
    };
    let mut calls = match action {
        Action::Assessed { phase, vectors, note } => {
            let verb = if *phase == planlog_workflow::AssessmentPhase::Preflight {
                "preflight-submit"
            } else {
                "postflight-submit"
            };
            vec![(
                verb,
                json!({ "vectors": vectors, "reasoning": clip(note.as_deref().unwrap_or_default(), 5_000) }),
            )]
        }
        Action::Noted { kind: NoteKind::Insight, text, .. } => vec![finding(text)],
        Action::Noted { kind: NoteKind::DeadEnd, text, .. } => vec![dead_end(text, text)],
        Action::Noted { kind: NoteKind::Mistake, text, .. } => {
            vec![("mistake-log", json!({ "mistake": text, "why_wrong": text }))]
        }
        Action::Completed(done) => {
            vec![finding(&format!(
                "{} completed{}. {}",
                done.stage,
                done.confidence.map(|value| format!(" at {value}")).unwrap_or_default(),
                done.note.as_deref().unwrap_or_default()
            ))]
        }
        Action::StepFailed { stage, turn } => Vec::from_iter(
            turn.failure
                .as_ref()
                .map(|failure| dead_end(&format!("{} in {stage}", turn.role), &failure.reason)),
        ),
        _ => Vec::new(),
    };
    let raised = action
        .review()
        .filter(|_| !matches!(action, Action::Imported(_)))
        .into_iter()
        .flat_map(|review| &review.findings);
    calls.extend(raised.map(|raised| finding(&raised.finding.text)));
    calls
}
