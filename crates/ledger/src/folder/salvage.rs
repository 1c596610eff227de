//! Saves a copy of bytes that planlog is about to overwrite or delete.

use super::PlanFolder;
use crate::error::Result;
use crate::log::PlanLog;
use crate::name::quote;

impl PlanFolder<'_> {
    /// Copies the `bytes` that `file` holds to the store's `salvage/` folder, and tells the user
    /// where they are. The file may be replaced once this has succeeded.
    pub fn salvage(&self, log: &PlanLog, file: &str, bytes: &[u8]) -> Result<()> {
        // What a merge brought in may hold redacted text, and git has those bytes anyway.
        if log.summary.position.redactions > 0 && log.journal.git_has_copy_of(file) {
            return Ok(());
        }
        let env = self.session.env;
        let kept = env.display(&self.session.store.salvage(self.name.as_str(), file, bytes)?);
        let mut notice = format!("What {file} held is kept as {kept}.");
        if file == "state.json" && is_json(bytes) {
            let import = self.name.command(&format!("import {}", quote(&kept)));
            notice +=
                &format!(" An edit changes nothing by itself; `{import}` adopts it as an event.");
        }
        env.notice(notice);
        Ok(())
    }
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok()
}
