//! An agent with no manual, which does only what `next --json` puts first, in every workflow.

mod blueprint;
mod delegation;
mod design;
mod dual_plan;
mod phases;

use serde_json::Value;

use crate::harness::Repo;

/// More commands than any workflow needs. Reaching it means that `next` leads in a circle.
const MOST_COMMANDS: usize = 120;

/// The judgement that an agent brings. By default it hands every form back as it was given.
pub trait Agent {
    /// The text of the document at `path`, which `next` asks the agent itself to write.
    fn document(&mut self, _path: &str, next: &Value) -> String {
        next["template"].as_str().unwrap_or("# Notes\n\nWritten as asked.\n").into()
    }

    /// The reply of a fresh agent to one of the `steps` in `next`.
    fn reply(&mut self, step: &Value, next: &Value) -> String {
        form_as_given(step, next)
    }

    /// The value for a word in capitals in a command, if it is not the usual one.
    fn value(&mut self, _placeholder: &str, _next: &Value) -> Option<String> {
        None
    }

    /// Does whatever else `next` asks for before its command, such as writing code.
    fn work(&mut self, _repo: &Repo, _next: &Value) {}

    /// The arguments of a command that a person gives in place of answering the open gate.
    fn instead(&mut self, _next: &Value) -> Option<String> {
        None
    }
}

/// What a follower did, and was told.
#[derive(Default)]
pub struct Trail {
    /// The arguments of each command that it gave, apart from `next`.
    pub commands: Vec<String>,
    /// Each step that it handed to a role.
    pub steps: Vec<Value>,
}

/// Follows `next` until it has no command to offer. Any refusal fails the test.
pub fn follow(repo: &Repo, agent: &mut impl Agent) -> Trail {
    let as_agent = repo.with("PLANLOG_ACTOR", "agent:follower");
    let mut trail = Trail::default();
    let mut plan_flag = String::new();
    let mut footer = Value::Null;
    loop {
        let next = as_agent.ok(&format!("next {plan_flag}"));
        plan_flag = format!("-p {}", next["plan"].as_str().unwrap());
        for (key, said) in footer.as_object().into_iter().flatten() {
            assert_eq!(*said, next[key], "`next` and the last write differ in {key}");
        }
        let Some(command) = next["command"].as_str() else { return trail };
        assert!(trail.commands.len() < MOST_COMMANDS, "{}", trail.commands.join("\n"));

        agent.work(repo, &next);
        if let Some(path) = next["output"].as_str() {
            repo.put(path, agent.document(path, &next));
        }
        if let Some(step) = next["steps"].get(0) {
            if next["output"].is_null() {
                std::fs::write(repo.root.join("../reply"), agent.reply(step, &next)).unwrap();
            }
            trail.steps.push(step.clone());
        }
        let arguments = agent.instead(&next).unwrap_or_else(|| filled(command, agent, &next));
        let caller = if next["due"] == "answer" { repo } else { &as_agent };
        let ran = caller.run(&format!("--json {arguments}"));
        let so_far = trail.commands.join("\n");
        assert_eq!(ran.status, 0, "{so_far}\n{arguments}\n{}{}", ran.out, ran.err);
        footer = serde_json::from_str::<Value>(&ran.out).unwrap_or_default()["next"].clone();
        trail.commands.push(arguments);
    }
}

/// The example that a step gives for its reply, unchanged.
pub fn form_as_given(step: &Value, next: &Value) -> String {
    let form = step["reply_form"].as_str().or(next["template"].as_str());
    form.unwrap_or("I have read the material, and this is my view of it.").into()
}

/// A command's arguments, with values for its placeholders and without its optional parts.
fn filled(command: &str, agent: &mut impl Agent, next: &Value) -> String {
    let mut words = Vec::new();
    let mut is_optional = false;
    for word in shlex::split(command).unwrap().into_iter().skip(1) {
        is_optional |= word.starts_with('[');
        if is_optional {
            is_optional = !word.contains(']');
            continue;
        }
        let placeholder = word.rsplit('=').next().unwrap();
        let mut value = None;
        if placeholder.chars().all(|c| c.is_ascii_uppercase() || c == '_') {
            value = agent.value(placeholder, next).or_else(|| usual_value(placeholder, next));
        }
        let start = word.strip_suffix(placeholder).unwrap();
        words.push(format!("{start}{}", value.as_deref().unwrap_or(placeholder)));
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap()
}

fn usual_value(placeholder: &str, next: &Value) -> Option<String> {
    let value = match placeholder {
        "C" | "V" => "0.8",
        "FILE" => "../reply",
        "TEXT" => "As I see it",
        "OPTION" => next["gate"]["options"][0].as_str()?,
        _ => return None,
    };
    Some(value.into())
}
