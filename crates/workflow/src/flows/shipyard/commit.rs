//! Shipyard's convention for commit messages: `type(scope): description`.

use crate::words::list;

const TYPES: [&str; 7] = ["feat", "fix", "refactor", "test", "docs", "chore", "infra"];
const INFRA_SCOPES: [&str; 4] = ["terraform", "ansible", "docker", "ci"];
const MAX_SUBJECT_CHARS: usize = 71;
/// How the subjects begin that git writes itself.
const GIT_SUBJECT_STARTS: [&str; 5] = ["Merge ", "Revert \"", "fixup! ", "squash! ", "amend! "];
/// Mood cannot be computed in general, so only these first words are caught.
const NOT_IMPERATIVE: &str = "added adds adding fixed fixes fixing updated updates updating \
    removed removes removing changed changes changing implemented implements refactored";

/// What is wrong with a message. Git's comment lines are passed over.
pub fn commit_problems(message: &str) -> Vec<String> {
    let mut lines = message.lines().map(str::trim_end);
    let subject = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    if GIT_SUBJECT_STARTS.iter().any(|start| subject.starts_with(start)) {
        return Vec::new();
    }
    let Some((prefix, description)) = subject.split_once(": ") else {
        return vec!["the subject is not of the form `type(scope): description`".into()];
    };
    let mut problems = prefix_problems(prefix);
    problems.extend(description_problems(description));
    if subject.chars().count() > MAX_SUBJECT_CHARS {
        problems.push(format!("the subject has over {MAX_SUBJECT_CHARS} characters"));
    }
    problems
}

/// What is wrong with the `type(scope)` of a subject. A `!` may follow it.
fn prefix_problems(prefix: &str) -> Vec<String> {
    let prefix = prefix.trim_end_matches('!');
    let with_scope = prefix.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let (kind, scope) = with_scope.unwrap_or((prefix, ""));
    let mut problems = Vec::new();
    if !TYPES.contains(&kind) {
        problems.push(format!("the type is not one of {}", list(TYPES)));
    }
    if scope.trim().is_empty() {
        problems.push("the scope is missing".into());
    }
    if kind == "infra" && !INFRA_SCOPES.contains(&scope) {
        problems.push(format!("the scope of infra is not one of {}", list(INFRA_SCOPES)));
    }
    problems
}

fn description_problems(description: &str) -> Vec<String> {
    let mut problems = Vec::new();
    if description.starts_with(char::is_uppercase) {
        problems.push("the description starts with a capital".into());
    }
    if description.ends_with('.') {
        problems.push("the description ends with a full stop".into());
    }
    let verb = description.split_whitespace().next().unwrap_or_default().to_lowercase();
    if NOT_IMPERATIVE.split(' ').any(|word| word == verb) {
        problems.push(format!("`{verb}` is not imperative"));
    }
    problems
}
