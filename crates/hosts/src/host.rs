//! What each host is given. Claude Code's files are the plugin's own.

use std::path::Path;

use planlog_workflow::words;
use serde_json::{Value, json};

use crate::files::FileEdit;
use crate::json::{Entries, Hooks, Server};
use crate::part::{Content, Part};
use crate::{SERVER, Setup, codex, section};

pub(crate) const AGENTS_FILE: &str = "AGENTS.md";
pub(crate) const GEMINI_FILE: &str = "GEMINI.md";

/// The key under which most hosts list their MCP servers.
const USUAL_SERVERS: &str = "mcpServers";

const SKILL: &str = include_str!("../plugin/skills/planlog/SKILL.md");
const SERVERS: &str = include_str!("../plugin/.mcp.json");
const CLAUDE_HOOKS: &str = include_str!("../plugin/hooks/hooks.json");
const CODEX_HOOKS: &str = include_str!("../files/codex-hooks.json");
const COPILOT_HOOKS: &str = include_str!("../files/copilot-hooks.json");
const CURSOR_HOOKS: &str = include_str!("../files/cursor-hooks.json");
const GEMINI_HOOKS: &str = include_str!("../files/gemini-hooks.json");

words! {
    /// An agent program in which planlog can be installed.
    Host {
        /// Claude Code.
        Claude = "claude",
        /// The Codex command-line agent.
        Codex = "codex",
        /// GitHub Copilot CLI.
        Copilot = "copilot",
        /// The Cursor editor.
        Cursor = "cursor",
        /// Gemini CLI.
        Gemini = "gemini",
        /// The agent in Visual Studio Code.
        VsCode = "vscode",
        /// Any other agent that reads `AGENTS.md` or `.agents/skills`.
        Agents = "agents",
    }
}

impl Host {
    /// The name of the host's folder, in a project and in the user's home.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Copilot => ".copilot",
            Self::Cursor => ".cursor",
            Self::Gemini => ".gemini",
            Self::VsCode => ".vscode",
            Self::Agents => ".agents",
        }
    }

    /// The environment variable that moves the user's folder elsewhere, and the folder's name if
    /// the variable names its parent. Not every host has one.
    pub fn folder_variable(self) -> Option<(&'static str, Option<&'static str>)> {
        match self {
            Self::Claude => Some(("CLAUDE_CONFIG_DIR", None)),
            Self::Codex => Some(("CODEX_HOME", None)),
            Self::Copilot => Some(("COPILOT_HOME", None)),
            Self::Gemini => Some(("GEMINI_CLI_HOME", Some(self.folder()))),
            Self::Cursor | Self::VsCode | Self::Agents => None,
        }
    }

    /// What the person must do before the host uses what was installed.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::Claude => "Start Claude Code here, and approve the planlog server when it asks.",
            Self::Codex => "Start Codex here, trust the project, and approve the hooks in /hooks.",
            Self::Copilot => "Start Copilot CLI here, and trust the folder when it asks.",
            Self::Cursor => "Turn on the planlog server in Cursor's MCP settings.",
            Self::Gemini => "Start Gemini CLI here, and trust the folder when it asks.",
            Self::VsCode => {
                "Open this folder in VS Code, and trust the planlog server when it asks."
            }
            Self::Agents => "Start your agent here. It gets no hooks, so nothing guards its edits.",
        }
    }

    /// What planlog keeps in each of the host's files. No other host has the first of these files.
    pub(crate) fn parts(self, setup: &Setup) -> Vec<Part> {
        match self {
            Self::Claude => {
                vec![
                    server(".mcp.json", usual_server()),
                    claude_hooks(),
                    skill(".claude/skills/planlog/SKILL.md"),
                ]
            }
            Self::Codex => {
                vec![codex_config(setup), hooks(".codex/hooks.json", CODEX_HOOKS), instructions()]
            }
            Self::Copilot => {
                vec![server(".github/mcp.json", usual_server()), copilot_hooks(), instructions()]
            }
            Self::Cursor => vec![
                server(".cursor/mcp.json", editors_server(USUAL_SERVERS)),
                hooks(".cursor/hooks.json", CURSOR_HOOKS),
                instructions(),
            ],
            Self::Gemini => vec![gemini_settings(), instructions(), gemini_import()],
            Self::VsCode => {
                let server = server(".vscode/mcp.json", editors_server("servers"));
                vec![server, copilot_hooks(), instructions()]
            }
            Self::Agents => vec![skill(".agents/skills/planlog/SKILL.md"), instructions()],
        }
    }

    /// Whether `setup` has been run for the host in this checkout.
    pub(crate) fn is_installed(self, setup: &Setup) -> bool {
        is_in_checkout(&self.parts(setup)[0], setup.checkout)
    }
}

/// Whether `setup` has put planlog's hooks in Claude Code's settings in `checkout`.
pub fn has_claude_hooks(checkout: &Path) -> bool {
    is_in_checkout(&claude_hooks(), checkout)
}

fn is_in_checkout(part: &Part, checkout: &Path) -> bool {
    match FileEdit::read(checkout, part.path) {
        Ok(FileEdit { before: Some(text), .. }) => part.is_in(&text),
        _ => false,
    }
}

fn claude_hooks() -> Part {
    hooks(".claude/settings.json", CLAUDE_HOOKS)
}

/// Copilot CLI and VS Code read the same file.
fn copilot_hooks() -> Part {
    hooks(".github/hooks/planlog.json", COPILOT_HOOKS)
}

fn server(path: &'static str, server: Server) -> Part {
    let content = Content::Json(Entries { server: Some(server), hooks: None });
    Part { path, holds: "MCP server", content }
}

fn hooks(path: &'static str, embedded_file: &str) -> Part {
    let content = Content::Json(Entries { server: None, hooks: Some(hooks_in(embedded_file)) });
    Part { path, holds: "hooks", content }
}

fn skill(path: &'static str) -> Part {
    let (head, body) = skill_head_and_body();
    let content = Content::Section { head, body };
    Part { path, holds: "skill", content }
}

/// The skill's text without its front matter, for the hosts that read `AGENTS.md`.
fn instructions() -> Part {
    let (_, body) = skill_head_and_body();
    let content = Content::Section { head: String::new(), body };
    Part { path: AGENTS_FILE, holds: "instructions", content }
}

fn codex_config(setup: &Setup) -> Part {
    let grants_store = codex::grant_obstacle(setup).is_none() && codex::needs_grant(setup);
    let holds = if grants_store { "MCP server, sandbox access to the store" } else { "MCP server" };
    Part { path: codex::CONFIG, holds, content: Content::Codex { grants_store } }
}

fn gemini_settings() -> Part {
    let content = Content::Json(Entries {
        server: Some(usual_server()),
        hooks: Some(hooks_in(GEMINI_HOOKS)),
    });
    Part { path: ".gemini/settings.json", holds: "MCP server, hooks", content }
}

/// Has Gemini CLI read `AGENTS.md`. Setting `context.fileName` instead would hide the user's own
/// list of files.
fn gemini_import() -> Part {
    let content = Content::Section { head: String::new(), body: "@./AGENTS.md\n".into() };
    Part { path: GEMINI_FILE, holds: "import of AGENTS.md", content }
}

fn skill_head_and_body() -> (String, String) {
    // Git may have checked the embedded file out with Windows line ends.
    let skill = SKILL.replace("\r\n", "\n");
    let (head, body) = section::split(&skill).expect("the skill has a marked section");
    (head.into(), body.into())
}

fn usual_server() -> Server {
    Server { table: USUAL_SERVERS, entry: parse_embedded(SERVERS)[USUAL_SERVERS][SERVER].take() }
}

/// An editor does not promise to start a server in the project.
fn editors_server(table: &'static str) -> Server {
    let entry = json!({ "command": "planlog", "args": ["mcp", "-C", "${workspaceFolder}"] });
    Server { table, entry }
}

fn hooks_in(embedded_file: &str) -> Hooks {
    let mut file = parse_embedded(embedded_file);
    Hooks { version: file["version"].as_u64(), events: file["hooks"].take() }
}

fn parse_embedded(file: &str) -> Value {
    serde_json::from_str(file).expect("the embedded files are JSON")
}
