//! Where in a checkout a workflow keeps its plans.

use std::fmt;
use std::str::FromStr;

use planlog_format::Invalid;

const MAX_BYTES: usize = 200;
/// Folders in which a plan would damage git's files or planlog's store.
const RESERVED: [&str; 2] = [".git", ".planlog"];

/// A folder of plans, or the folder of a workflow's only plan: a path from the top of the checkout,
/// with `/` between its parts.
///
/// Whatever a journal or `planlog.toml` says, it cannot lead out of the checkout or into `.git`,
/// and git takes none of its characters for a pattern.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlanRoot(String);

impl PlanRoot {
    /// The path, with no `./` before it and no `/` after it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The rest of `path`, if that is below this folder.
    pub fn strip_from<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(&self.0)?.strip_prefix('/')
    }
}

impl FromStr for PlanRoot {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let slashed = text.replace('\\', "/");
        let path = slashed.trim_start_matches("./").trim_end_matches('/');
        if path.len() > MAX_BYTES {
            return Err(Invalid(format!("a folder of plans has at most {MAX_BYTES} bytes")));
        }
        match path.split('/').find_map(problem_with_part) {
            Some(problem) => Err(Invalid(format!("`{text}` cannot hold plans: {problem}"))),
            None => Ok(Self(path.into())),
        }
    }
}

fn problem_with_part(part: &str) -> Option<&'static str> {
    let is_allowed =
        |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | ' ' | '@' | '+');
    if matches!(part, "" | "." | "..") {
        Some("it must be a folder below the top of the checkout, such as docs/plans")
    } else if RESERVED.iter().any(|name| part.eq_ignore_ascii_case(name)) {
        Some("it is git's own folder, or planlog's")
    } else if !part.chars().all(is_allowed) {
        Some("a folder's name may have letters, digits, spaces and - _ . @ +")
    } else if part.starts_with(['-', ' ']) || part.ends_with(['.', ' ']) {
        Some("a folder's name may not start with a dash or a space, or end with a dot or a space")
    } else {
        None
    }
}

impl fmt::Display for PlanRoot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

planlog_format::serde_as_text!(PlanRoot);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_give_one_path() {
        for text in ["docs/plans", "./docs/plans", "docs/plans/", "docs\\plans"] {
            assert_eq!(text.parse::<PlanRoot>().unwrap().as_str(), "docs/plans");
        }
    }

    #[test]
    fn a_root_stays_in_the_checkout_and_out_of_git() {
        for text in [
            "",
            ".",
            "./",
            "..",
            "../x",
            "a/../b",
            "/etc",
            "C:\\plans",
            "a//b",
            ".git/hooks",
            "x/.GIT",
            ".git.",
            "git~1",
            ".planlog",
            "a*",
            ":(top)a",
            "-a",
            "a\nb",
            "~/plans",
        ] {
            assert!(text.parse::<PlanRoot>().is_err(), "{text:?}");
        }
    }
}
