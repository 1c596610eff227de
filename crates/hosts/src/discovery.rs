//! Finds out which hosts a project uses, from the files that each keeps in it.

use std::path::Path;

use crate::host::{AGENTS_FILE, Host};

impl Host {
    /// The hosts that have files in `checkout`.
    pub fn used_in(checkout: &Path) -> Vec<Self> {
        let exists = |name: &&str| checkout.join(name).exists();
        let mut hosts = Self::ALL.to_vec();
        hosts.retain(|host| match host {
            // Many projects have the editor's folder, and no agent in it.
            Self::VsCode if exists(&".vscode") && Self::Copilot.signs().iter().any(exists) => true,
            _ => host.signs().iter().any(exists),
        });
        if exists(&AGENTS_FILE) && hosts.iter().all(|host| *host == Self::Claude) {
            hosts.push(Self::Agents);
        }
        hosts
    }

    /// Files and folders that show a project to use this host. `.claude` itself does not, since
    /// plans are kept there whatever the host.
    fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[
                "CLAUDE.md",
                ".claude/CLAUDE.md",
                ".claude/agents",
                ".claude/commands",
                ".claude/settings.json",
                ".claude/settings.local.json",
                ".claude/skills",
                ".mcp.json",
            ],
            Self::Codex => &[".codex"],
            Self::Copilot => &[
                ".github/copilot",
                ".github/copilot-instructions.md",
                ".github/instructions",
                ".github/mcp.json",
            ],
            Self::Cursor => &[".cursor", ".cursorrules"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::VsCode => &[".vscode/mcp.json"],
            Self::Agents => &[".agents", ".opencode", "opencode.json", "opencode.jsonc"],
        }
    }
}
