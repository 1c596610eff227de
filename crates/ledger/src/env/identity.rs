//! Finds out who is writing: a person, or an agent and the person behind it.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use planlog_format::{Actor, Channel};
use planlog_store::{Stamp, Store};
use planlog_workflow::clip;

use crate::env::Env;
use crate::env::git::Git;
use crate::env::settings::{home_folder, variable};
use crate::error::Result;

/// The variables by which agent hosts mark the commands that they run, each with its agent's name.
const AGENTS: [(&str, &str); 7] = [
    ("CLAUDE_CODE_CHILD_SESSION", "claude"),
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_SANDBOX", "codex"),
    ("COPILOT_CLI", "copilot"),
    ("CURSOR_AGENT", "cursor"),
    ("GEMINI_CLI", "gemini"),
    ("OPENCODE", "opencode"),
];

/// The variables that hold the id by which a host's hooks know the conversation. In a subagent of
/// Codex that is the session's id, and not the thread's.
const CONVERSATIONS: [&str; 4] =
    ["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID"];

/// The most characters of a git user's name that an event records.
const MAX_NAME_CHARS: usize = 50;

/// The key under which the store keeps a [`CachedUser`].
const GIT_USER_KEY: &str = "git-user";

/// The stamps of git's settings files, and the user's name that git gave when they had those stamps.
type CachedUser = ([Option<Stamp>; 4], Option<String>);

/// Who asks for a write, and on what conditions.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct Writer {
    /// The actor that the caller states. If absent, events name the `detected_agent`, or else the
    /// git user at a terminal, or else `agent:unknown`.
    pub actor: Option<Actor>,
    /// The agent whose host runs the command. If the stated actor is a person, this agent is
    /// recorded as acting for that person.
    pub detected_agent: Option<Actor>,
    /// Whether the command runs at a terminal, which is the evidence that a person gave it.
    pub has_terminal: bool,
    /// The interface through which the request came.
    pub channel: Channel,
    /// If present, the write is refused unless the id of the plan's head starts with these digits.
    pub expect: Option<String>,
    /// Makes the write safe to repeat: the same command with the same key adds no second event.
    pub key: Option<String>,
    /// Whether the writer vouches that text which looks like a credential is not one.
    pub not_a_secret: bool,
    /// The files whose text the command holds. The write is refused if git ignores any of them and
    /// does not ignore the plan.
    pub quoted_files: Vec<PathBuf>,
    /// Whether files that git ignores may be quoted after all. With this set, no document is
    /// treated as private when git cannot say what it ignores.
    pub shares_ignored: bool,
    /// The id of the agent's conversation. Absent outside an agent host.
    pub conversation: Option<String>,
    /// Whether the plan governs that conversation from now on. It should not after a mere remark,
    /// such as a note.
    pub takes_up_plan: bool,
}

impl Writer {
    /// A writer with no conditions, whose actor and conversation come from the environment.
    pub fn new(channel: Channel) -> Self {
        Self {
            actor: None,
            detected_agent: detect_agent(),
            has_terminal: io::stdin().is_terminal() || io::stderr().is_terminal(),
            channel,
            expect: None,
            key: None,
            not_a_secret: false,
            quoted_files: Vec::new(),
            shares_ignored: false,
            conversation: CONVERSATIONS.into_iter().find_map(variable),
            takes_up_plan: true,
        }
    }

    /// The same writer without its key. Only one event of a write may have the key, and the others
    /// are made with this.
    pub(crate) fn unkeyed(&self) -> Self {
        Self { key: None, ..self.clone() }
    }
}

impl Env {
    /// The person at this machine, as git knows them.
    pub fn person(&self, store: &Store) -> Result<Actor> {
        Ok(Actor::Human(self.git_user(store)?.as_deref().unwrap_or("unknown").into()))
    }

    /// The actor of a write, and for an agent the person behind it.
    pub fn identify(&self, store: &Store, writer: &Writer) -> Result<(Actor, Option<String>)> {
        Ok(match (writer.actor.clone(), writer.detected_agent.clone()) {
            (Some(Actor::Human(name)), Some(agent)) => (agent, Some(name.to_string())),
            (Some(person @ Actor::Human(_)), None) => (person, None),
            (Some(agent), _) | (None, Some(agent)) => (agent, self.git_user(store)?),
            (None, None) if writer.has_terminal => (self.person(store)?, None),
            (None, None) => (Actor::Agent("unknown".into()), self.git_user(store)?),
        })
    }

    /// The user's name. Git is asked again only when one of its settings files has changed.
    fn git_user(&self, store: &Store) -> Result<Option<String>> {
        if let Some(name) = env::var("GIT_AUTHOR_NAME").ok().as_deref().and_then(tidy_name) {
            return Ok(Some(name));
        }
        let stamps = self.git_settings_stamps();
        if let Some((cached_stamps, name)) = store.local::<CachedUser>(GIT_USER_KEY)?
            && cached_stamps == stamps
        {
            return Ok(name);
        }
        let name = match Git::at(&self.repo.checkout).setting("user.name") {
            Ok(name) => name.as_deref().and_then(tidy_name),
            // Outside a repository, git need not be installed.
            Err(_) if self.repo.tree.is_none() => None,
            Err(error) => {
                self.notice(format!("Warning: the git user is unknown: {error}."));
                return Ok(None);
            }
        };
        store.set_local(GIT_USER_KEY, &(stamps, &name))?;
        Ok(name)
    }

    /// The stamps of the files in which `user.name` is usually set.
    fn git_settings_stamps(&self) -> [Option<Stamp>; 4] {
        let under =
            |variable, rest| env::var_os(variable).map(|root| PathBuf::from(root).join(rest));
        let in_home = |rest| Some(home_folder()?.join(rest));
        let files = [
            self.repo.common().map(|common| common.join("config")),
            env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from),
            in_home(".gitconfig"),
            under("XDG_CONFIG_HOME", "git/config").or_else(|| in_home(".config/git/config")),
        ];
        files.map(|file| {
            let file = file?;
            Some(Stamp::new(&file, &file.metadata().ok()?))
        })
    }
}

/// A name on one short line. Absent if nothing is left of it.
fn tidy_name(name: &str) -> Option<String> {
    let tidy = clip(&name.replace(char::is_control, " "), MAX_NAME_CHARS);
    if tidy.is_empty() { None } else { Some(tidy) }
}

/// The agent whose host is running this command, if the environment shows any.
fn detect_agent() -> Option<Actor> {
    for (marker, agent) in AGENTS {
        if variable(marker).is_some() {
            return Some(Actor::Agent(agent.into()));
        }
    }
    // An editor's terminal sets this variable too, and there a person is typing.
    if variable("CLAUDECODE").is_some() && !io::stderr().is_terminal() {
        return Some(Actor::Agent("claude".into()));
    }
    None
}
