//! Writes `config.json`.

use planlog_format::Invalid;
use planlog_workflow::shipyard::{Role, Settings, StepKind};
use planlog_workflow::{Code, list};
use serde_json::{Map, Value, json};

use super::files::CONFIG;
use super::{Shipyard, StepRequest};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::text::secrets;
use crate::write::check_expectation;

/// The version of Shipyard's format for settings.
const VERSION: &str = "1.3";
const ROUTING: &str = "model_routing";
const CONTEXT_TIERS: [&str; 6] = ["auto", "minimal", "planning", "execution", "brownfield", "full"];

impl Shipyard<'_> {
    /// Writes `config.json` with the defaults if there is none, gives each key in `changes` its
    /// value, and records the file. A role's model has the key `model_routing.KEY`. Whatever else an
    /// existing file has is kept. The result has the `file`'s path and the `settings`.
    pub fn init(&self, writer: &Writer, changes: &[(String, String)]) -> Result<Value> {
        let config = self.transact(writer, |transaction, plan| {
            let old = self.config()?;
            let mut config = if old.is_null() { self.new_config() } else { old.clone() };
            for (key, value) in changes {
                self.set(&mut config, key, value)?;
            }
            Settings::read(&config).map_err(invalid_setting)?;
            if config != old {
                // The file is written before its event, so what would refuse that is asked first.
                check_expectation(&plan.position, writer)?;
                let text = format!("{config:#}\n");
                if !writer.not_a_secret {
                    secrets::check(&text, &[&old.to_string()], CONFIG)?;
                }
                let session = transaction.session();
                if let Some(bytes) = self.folder.read(CONFIG)? {
                    session.store.salvage(self.name.as_str(), CONFIG, &bytes)?;
                }
                session.for_writing(self.folder.clone()).write(CONFIG, text.as_bytes())?;
            }
            let request =
                StepRequest { job: StepKind::Settings.into(), is_skipped: false, reason: None };
            self.store_step(transaction, plan, writer, &request)?;
            Ok(config)
        })?;
        let file = self.ledger.display(&self.folder.path().join(CONFIG));
        Ok(json!({ "file": file, "settings": config }))
    }

    fn new_config(&self) -> Value {
        let mut config = Settings::defaults();
        config["codebase_docs_path"] = json!(self.usual_codebase());
        // A model that is named here never follows the size of the work, so none is.
        config[ROUTING] = json!({});
        config["context_tier"] = json!("auto");
        config["created_at"] = json!(self.ledger.env.now().to_second().to_string());
        config["version"] = json!(VERSION);
        config
    }

    fn set(&self, config: &mut Value, key: &str, value: &str) -> Result<()> {
        let refused = |problem: String| Err(invalid_setting(Invalid(problem)));
        let Some(settings) = config.as_object_mut() else {
            return refused("it is not a JSON object".into());
        };
        if value.trim().is_empty() {
            return refused(format!("{key}: the value is empty"));
        }
        if let Some((ROUTING, work)) = key.split_once('.') {
            let known: Vec<_> = Role::ALL.iter().map(|role| role.defaults().0).collect();
            if !known.contains(&work) {
                return refused(format!("{ROUTING}: `{work}` is not one of: {}", list(known)));
            }
            let routing = settings.entry(ROUTING).or_insert(Map::new().into());
            let Some(routing) = routing.as_object_mut() else {
                return refused(format!("{ROUTING}: it is not a JSON object"));
            };
            routing.insert(work.into(), value.into());
            return Ok(());
        }
        if key == "context_tier" && !CONTEXT_TIERS.contains(&value) {
            return refused(format!("{key}: `{value}` is not one of: {}", list(CONTEXT_TIERS)));
        }
        let is_setting = self.new_config().get(key).is_some();
        if !is_setting || [ROUTING, "created_at", "version"].contains(&key) {
            return refused(format!("`{key}` is no setting that can be changed"));
        }
        settings.insert(key.into(), value.parse().map_or(value.into(), Value::Bool));
        Ok(())
    }
}

/// The error for a setting that `config.json` has, or would get, and cannot have.
pub(super) fn invalid_setting(Invalid(problem): Invalid) -> Error {
    let hint = "`planlog shipyard init KEY=VALUE` changes a setting; its `--help` lists them.";
    Error::new(Code::Invalid, format!("{CONFIG}: {problem}"), hint)
}
