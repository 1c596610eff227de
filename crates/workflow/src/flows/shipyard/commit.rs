//! Shipyard's convention for commit messages: `type(scope): description`.

use crate::words::list;

const TYPES: [&str; 7] = ["feat", "fix", "refactor", "test", "docs", "chore", "infra"];
const INFRA_SCOPES: [&str; 4] = ["terraform", "ansible", "docker", "ci"];
const MAX_SUBJECT_CHARS: usize = 71;
/// How the subjects begin that git writes itself.
const GITS_OWN: [&str; 5] = ["Merge ", "Revert \"", "fixup! ", "squash! ", "amend! "];
/// Mood cannot be computed in general, so only these first words are caught.
const NOT_IMPERATIVE: &str = "added adds adding fixed fixes fixing updated updates updating \
    removed removes removing changed changes changing implemented implements refactored";

/// What is wrong with a message. Git's comment lines are passed over.
pub fn commit_problems(message: &str) -> Vec<String> {
    let mut lines = message.lines().map(str::trim_end);
    let subject = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    if GITS_OWN.iter().any(|start| subject.starts_with(start)) {
        return Vec::new();
    }
    let Some((head, text)) = subject.split_once(": ") else {
        return vec!["the subject is not of the form `type(scope): description`".into()];
    };
    let head = head.trim_end_matches('!');
    let (kind, scope) =
        head.strip_suffix(')').and_then(|head| head.split_once('(')).unwrap_or((head, ""));
    let verb = text.split_whitespace().next().unwrap_or_default().to_lowercase();
    let checks = [
        (!TYPES.contains(&kind), format!("the type is not one of {}", list(TYPES))),
        (scope.trim().is_empty(), "the scope is missing".into()),
        (
            kind == "infra" && !INFRA_SCOPES.contains(&scope),
            format!("the scope of infra is not one of {}", list(INFRA_SCOPES)),
        ),
        (text.starts_with(char::is_uppercase), "the description starts with a capital".into()),
        (text.ends_with('.'), "the description ends with a full stop".into()),
        (NOT_IMPERATIVE.split(' ').any(|word| word == verb), format!("`{verb}` is not imperative")),
        (
            subject.chars().count() > MAX_SUBJECT_CHARS,
            format!("the subject has over {MAX_SUBJECT_CHARS} characters"),
        ),
    ];
    checks.into_iter().filter(|(fails, _)| *fails).map(|(_, problem)| problem).collect()
}
