//! What each host is given. Claude Code's files are the plugin's own.

use planlog_workflow::words;
use serde_json::{Value, json};

use crate::files::Change;
use crate::part::{Content, Part};
use crate::{SERVER, Setup, codex, section};

pub(crate) const AGENTS: &str = "AGENTS.md";
pub(crate) const GEMINI: &str = "GEMINI.md";

const SKILL: &str = include_str!("../../../tools/plugin/skills/planlog/SKILL.md");
const SERVERS: &str = include_str!("../../../tools/plugin/.mcp.json");
const CLAUDE_HOOKS: &str = include_str!("../../../tools/plugin/hooks/hooks.json");
const CODEX_HOOKS: &str = include_str!("../files/codex-hooks.json");
const GEMINI_HOOKS: &str = include_str!("../files/gemini-hooks.json");

words! {
    Host { Claude = "claude", Codex = "codex", Cursor = "cursor", Gemini = "gemini" }
}

impl Host {
    /// The name of its folder, in a project and in the user's home.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Cursor => ".cursor",
            Self::Gemini => ".gemini",
        }
    }

    /// The environment variable that moves the user's folder elsewhere.
    pub fn folder_variable(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("CLAUDE_CONFIG_DIR"),
            Self::Codex => Some("CODEX_HOME"),
            Self::Cursor | Self::Gemini => None,
        }
    }

    /// What the person must do before the host uses what was installed.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::Claude => "Start Claude Code here, and approve the planlog server when it asks.",
            Self::Codex => "Start Codex here, trust the project, and approve the hooks in /hooks.",
            Self::Cursor => "Turn on the planlog server in Cursor's MCP settings.",
            Self::Gemini => "Start Gemini CLI here, and trust the folder when it asks.",
        }
    }

    /// The first part is always the one that holds the server.
    pub(crate) fn parts(self, setup: &Setup) -> Vec<Part> {
        let part = |path, holds, content| Part { path, holds, content };
        let server = || embedded(SERVERS)["mcpServers"][SERVER].take();
        let events = |file| embedded(file)["hooks"].take();
        let only_server = |server| Content::Json { server: Some(server), hooks: None };
        let only_hooks = |file| Content::Json { server: None, hooks: Some(events(file)) };
        let skill = SKILL.replace("\r\n", "\n");
        let (head, body) = section::split(&skill).expect("the skill has a marked section");
        let instructions = part(
            AGENTS,
            "instructions",
            Content::Section { head: String::new(), body: body.into() },
        );
        match self {
            Self::Claude => vec![
                part(".mcp.json", "MCP server", only_server(server())),
                part(".claude/settings.json", "hooks", only_hooks(CLAUDE_HOOKS)),
                part(
                    ".claude/skills/planlog/SKILL.md",
                    "skill",
                    Content::Section { head: head.into(), body: body.into() },
                ),
            ],
            Self::Codex => {
                let grant = codex::obstacle(setup).is_none() && codex::needs_grant(setup);
                let holds =
                    if grant { "MCP server, sandbox access to the store" } else { "MCP server" };
                vec![
                    part(codex::CONFIG, holds, Content::Codex { grant }),
                    part(".codex/hooks.json", "hooks", only_hooks(CODEX_HOOKS)),
                    instructions,
                ]
            }
            Self::Cursor => {
                // Cursor does not promise to start a server in the project.
                let args = ["mcp", "-C", "${workspaceFolder}"];
                let server = json!({ "command": "planlog", "args": args });
                vec![part(".cursor/mcp.json", "MCP server", only_server(server)), instructions]
            }
            Self::Gemini => vec![
                part(
                    ".gemini/settings.json",
                    "MCP server, hooks",
                    Content::Json { server: Some(server()), hooks: Some(events(GEMINI_HOOKS)) },
                ),
                instructions,
                // Setting `context.fileName` instead would hide the user's own list.
                part(
                    GEMINI,
                    "import of AGENTS.md",
                    Content::Section { head: String::new(), body: "@./AGENTS.md\n".into() },
                ),
            ],
        }
    }

    pub(crate) fn is_installed(self, setup: &Setup) -> bool {
        let server = &self.parts(setup)[0];
        let text = Change::read(setup.checkout, server.path).ok().and_then(|file| file.before);
        text.is_some_and(|text| server.is_in(&text))
    }
}

fn embedded(file: &str) -> Value {
    serde_json::from_str(file).expect("the embedded files are JSON")
}
