//! What only Blueprint has: a hand-kept state to adopt, and a menu of reviewers.

mod import;

use planlog_workflow::blueprint::{self, ReviewOption};
use serde_json::{Map, Value};

use crate::env::Env;
use crate::open::Ledger;

pub(crate) use self::import::import;

impl Ledger {
    /// The reviews that Blueprint's review stage can offer, given the plugins that this user has
    /// installed in Claude Code.
    pub fn review_menu(&self) -> Vec<ReviewOption> {
        blueprint::review_menu(&installed_plugins(&self.env))
    }
}

/// The names of the user's plugins. There are none if their list is missing or cannot be read.
fn installed_plugins(env: &Env) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Installed {
        /// Each key is `NAME@MARKETPLACE`.
        plugins: Map<String, Value>,
    }
    let file = env.claude_file("plugins/installed_plugins.json");
    let Ok(Installed { mut plugins }) = serde_json::from_str(&file) else { return Vec::new() };
    plugins.sort_keys();
    plugins.keys().filter_map(|key| key.split('@').next()).map(String::from).collect()
}
