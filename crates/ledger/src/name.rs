//! A plan's name, which is also its folder's.

use std::fmt;
use std::str::FromStr;

use planlog_render::text::for_terminal;
pub use planlog_workflow::quote;
use planlog_workflow::{Code, Refusal};

/// Leaves room for an archive's suffix within the 255 bytes that file systems allow.
const MAX_BYTES: usize = 200;

/// A name in any script that is safe as a folder's on Linux, macOS and Windows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct PlanName(String);

impl PlanName {
    /// The name exactly as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as one word of a shell command.
    pub fn quoted(&self) -> String {
        quote(&self.0)
    }

    /// A whole `planlog` command line that runs `arguments` on this plan.
    pub fn command(&self, arguments: &str) -> String {
        format!("planlog {arguments} -p {}", self.quoted())
    }

    /// This name with a suffix, cut if need be to stay within the limit.
    pub(crate) fn with_suffix(&self, suffix: &str) -> Self {
        let stem = &self.0[..self.0.floor_char_boundary(MAX_BYTES - suffix.len() - 1)];
        Self(format!("{stem}-{suffix}"))
    }
}

impl FromStr for PlanName {
    type Err = Refusal;

    fn from_str(name: &str) -> Result<Self, Refusal> {
        let Some(problem) = problem_with(name) else { return Ok(Self(name.into())) };
        let message = format!("{name:?} cannot name a plan: {problem}");
        Err(Code::Invalid.because(message, "Use a name that suits a folder, such as token-login."))
    }
}

/// Why `name` would be unsafe as a folder's name on some system, if it would.
fn problem_with(name: &str) -> Option<&'static str> {
    if name.is_empty() || name.len() > MAX_BYTES {
        Some("it must have 1 to 200 bytes")
    } else if name.contains(['/', '\\', ':', '*', '?', '"', '<', '>', '|', '`']) {
        Some("it holds one of / \\ : * ? \" < > | `")
    } else if name.contains(['\n', '\t']) || for_terminal(name) != name {
        Some("it holds a control character")
    } else if name.starts_with(['.', '-', ' ']) || name.ends_with(['.', ' ']) {
        Some("it starts with a dot, a dash or a space, or ends with a dot or a space")
    } else if is_windows_device(name) {
        Some("Windows reserves it for a device")
    } else {
        None
    }
}

/// Windows reserves the names of devices in any letter case, and with any extension.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    if let Some(port) = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT")) {
        return port.parse::<u8>().is_ok_and(|number| number < 10);
    }
    ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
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
