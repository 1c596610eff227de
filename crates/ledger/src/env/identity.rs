//! Who is writing.

use std::env;
use std::io::IsTerminal;
use std::path::PathBuf;

use planlog_format::{Actor, Channel};
use planlog_store::{Stamp, Store};
use planlog_workflow::clip;

use crate::env::Env;
use crate::env::git::Git;
use crate::env::settings::variable;
use crate::error::Result;

/// The variables by which agent hosts mark the commands that they run.
const AGENTS: [(&str, &str); 5] = [
    ("CLAUDE_CODE_CHILD_SESSION", "claude"),
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_SANDBOX", "codex"),
    ("CURSOR_AGENT", "cursor"),
    ("GEMINI_CLI", "gemini"),
];

/// Who asks for a write, and on what conditions.
#[derive(Clone, Debug)]
pub struct Writer {
    /// Detected if absent.
    pub actor: Option<Actor>,
    pub channel: Channel,
    /// Refuse unless the plan's head starts with this.
    pub expect: Option<String>,
    /// A second write with this key appends nothing.
    pub key: Option<String>,
    /// Text that looks like a credential is not one.
    pub not_a_secret: bool,
    /// The files whose text the command holds. One that git ignores is refused.
    pub quoted_files: Vec<PathBuf>,
    /// Such a file may be quoted after all. If git cannot say what it ignores, nothing is private.
    pub shares_ignored: bool,
    /// The agent's conversation, which the plan then governs.
    pub conversation: Option<String>,
}

impl Writer {
    pub fn new(channel: Channel) -> Self {
        let conversation =
            variable("CLAUDE_CODE_SESSION_ID").or_else(|| variable("CODEX_THREAD_ID"));
        Self {
            actor: None,
            channel,
            expect: None,
            key: None,
            not_a_secret: false,
            quoted_files: Vec::new(),
            shares_ignored: false,
            conversation,
        }
    }

    /// For the events that go with the one that has the key.
    pub(crate) fn unkeyed(&self) -> Self {
        Self { key: None, ..self.clone() }
    }
}

impl Env {
    /// The person at this machine, as git knows them.
    pub fn person(&self, store: &Store) -> Result<Actor> {
        Ok(Actor::Human(self.git_user(store)?.as_deref().unwrap_or("unknown").into()))
    }
    /// The actor, and for an agent the git user behind it.
    pub fn identify(&self, store: &Store, writer: &Writer) -> Result<(Actor, Option<String>)> {
        Ok(match writer.actor.clone().or_else(detect_agent) {
            Some(human @ Actor::Human(_)) => (human, None),
            Some(agent) => (agent, self.git_user(store)?),
            None => (self.person(store)?, None),
        })
    }

    /// Git is asked again only when one of its settings files has changed.
    fn git_user(&self, store: &Store) -> Result<Option<String>> {
        let tidy = |name: String| {
            Some(clip(&name.replace(char::is_control, " "), 50)).filter(|n| !n.is_empty())
        };
        if let Some(name) = env::var("GIT_AUTHOR_NAME").ok().and_then(tidy) {
            return Ok(Some(name));
        }
        let under =
            |variable, rest| env::var_os(variable).map(|root| PathBuf::from(root).join(rest));
        let repo = &self.repo;
        let files = [
            repo.common().map(|common| common.join("config")),
            env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from),
            under("HOME", ".gitconfig"),
            under("XDG_CONFIG_HOME", "git/config").or_else(|| under("HOME", ".config/git/config")),
        ];
        let stamps = files.map(|file| file?.metadata().ok().as_ref().map(Stamp::from));
        let cached = store.local::<([Option<Stamp>; 4], Option<String>)>("git-user")?;
        if let Some((_, name)) = cached.filter(|(known, _)| *known == stamps) {
            return Ok(name);
        }
        let name = match Git::at(&repo.checkout).setting("user.name") {
            Ok(name) => name.and_then(tidy),
            // Where no repository uses git, it need not be installed.
            Err(_) if repo.tree.is_none() => None,
            Err(error) => {
                self.notice(format!("Warning: the git user is unknown: {}.", error));
                return Ok(None);
            }
        };
        store.set_local("git-user", &(stamps, &name))?;
        Ok(name)
    }
}

fn detect_agent() -> Option<Actor> {
    let is_set = |name: &str| variable(name).is_some();
    let marked = AGENTS.into_iter().find(|(variable, _)| is_set(variable)).map(|(_, name)| name);
    // An editor's terminal sets this one too, and there a person is typing.
    let claude = || (is_set("CLAUDECODE") && !std::io::stderr().is_terminal()).then_some("claude");
    marked.or_else(claude).map(|name| Actor::Agent(name.into()))
}
