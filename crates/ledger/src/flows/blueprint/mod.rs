//! What only Blueprint has: a hand-kept state to adopt, and a menu of reviewers.

mod import;

use std::collections::BTreeMap;

use planlog_workflow::blueprint::{self, ReviewOption};

use crate::env::settings;
use crate::open::Ledger;

pub(crate) use self::import::import;

impl Ledger {
    /// The review stage's menu, for the plugins that this user has installed.
    pub fn review_menu(&self) -> Vec<ReviewOption> {
        #[derive(serde::Deserialize)]
        struct Installed {
            plugins: BTreeMap<String, serde::de::IgnoredAny>,
        }
        let file = settings::home_file(".claude/plugins/installed_plugins.json");
        let installed = file.and_then(|text| serde_json::from_str::<Installed>(&text).ok());
        let keys = installed.into_iter().flat_map(|installed| installed.plugins.into_keys());
        blueprint::review_menu(
            &keys.filter_map(|key| Some(key.split('@').next()?.to_owned())).collect::<Vec<_>>(),
        )
    }
}
