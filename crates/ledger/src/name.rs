//! A plan's name, which is also its folder's.

use std::fmt;
use std::str::FromStr;

use planlog_render::text::for_terminal;
use planlog_workflow::{Code, Refusal};

/// Leaves room for an archive's suffix within the 255 bytes that file systems allow.
const MAX_BYTES: usize = 200;

/// A name in any script that is safe as a folder's on Linux, macOS and Windows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct PlanName(String);

impl PlanName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as one word of a shell command.
    pub fn quoted(&self) -> String {
        quote(&self.0)
    }

    /// A whole command line for this plan.
    pub fn command(&self, arguments: &str) -> String {
        format!("planlog {arguments} -p {}", self.quoted())
    }

    /// This name with a suffix, cut if need be to stay within the limit.
    pub(crate) fn with_suffix(&self, suffix: &str) -> Self {
        let stem = &self.0[..self.0.floor_char_boundary(MAX_BYTES - suffix.len() - 1)];
        Self(format!("{stem}-{suffix}"))
    }
}

/// A word as a shell command must have it.
pub fn quote(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        return word.into();
    }
    shlex::try_quote(word).map(String::from).unwrap_or_default()
}

impl FromStr for PlanName {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
        let is_port =
            |kind| stem.strip_prefix(kind).is_some_and(|n| n.parse::<u8>().is_ok_and(|n| n < 10));
        let problem = if name.is_empty() || name.len() > MAX_BYTES {
            "it must have 1 to 200 bytes"
        } else if name.contains(['/', '\\', ':', '*', '?', '"', '<', '>', '|', '`']) {
            "it holds one of / \\ : * ? \" < > | `"
        } else if name.contains(['\n', '\t']) || for_terminal(name) != name {
            "it holds a control character"
        } else if name.starts_with(['.', '-', ' ']) || name.ends_with(['.', ' ']) {
            "it starts with a dot, a dash or a space, or ends with a dot or a space"
        } else if ["CON", "PRN", "AUX", "NUL"].contains(&&*stem) || is_port("COM") || is_port("LPT")
        {
            "Windows reserves it for a device"
        } else {
            return Ok(Self(name.into()));
        };
        let message = format!("{name:?} cannot name a plan: {problem}");
        Err(Code::Invalid.because(message, "Use a name that suits a folder, such as token-login."))
    }
}

impl fmt::Display for PlanName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_safe_as_folders_everywhere() {
        for name in ["login", "登录", "вход v2", "console", "com10", "a.b"] {
            assert_eq!(name.parse::<PlanName>().unwrap().as_str(), name);
        }
        let long = "é".repeat(101);
        for name in [
            "", "..", "../x", "a/b", "a\\b", "-p", ".git", "x.", "nul", "Com1.txt", "a\u{1b}",
            &long,
        ] {
            assert!(name.parse::<PlanName>().is_err(), "{name:?}");
        }
    }

    #[test]
    fn a_name_stays_one_word_in_a_command() {
        let name: PlanName = "a $(b); c".parse().unwrap();
        assert_eq!(name.command("status"), "planlog status -p 'a $(b); c'");
    }
}
