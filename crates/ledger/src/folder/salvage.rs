//! Saves a copy of bytes that planlog is about to overwrite or delete.

use super::PlanFolder;
use crate::error::Result;
use crate::log::PlanLog;
use crate::name::quote;

impl PlanFolder<'_> {
    /// Puts bytes in `salvage/` before they are overwritten, and says where.
    pub fn keep(&self, log: &PlanLog, file: &str, bytes: &[u8]) -> Result<()> {
        // What a merge brought in may hold redacted text, and git has those bytes anyway.
        let is_in_git = || matches!(log.journal.index(), Ok(Some(index)) if index.holds(file));
        if log.summary.position.redactions > 0 && is_in_git() {
            return Ok(());
        }
        let env = self.session.env;
        let kept = env.display(&self.session.store.salvage(self.name.as_str(), file, bytes)?);
        let mut notice = format!("What {file} held is kept as {kept}.");
        if file == "state.json" && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok() {
            let import = self.name.command(&format!("import {}", quote(&kept)));
            notice +=
                &format!(" An edit changes nothing by itself; `{import}` adopts it as an event.");
        }
        env.notice(notice);
        Ok(())
    }
}
