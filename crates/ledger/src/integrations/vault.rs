//! Exports a plan's summary to the user's vault, when planning ends and when the plan does.

use std::path::Path;

use planlog_format::Timestamp;
use planlog_render::vault::{FOLDER, note, slug};
use planlog_store::Folder;

use crate::env::settings;
use crate::error::{Error, Result};
use crate::open::Ledger;
use crate::text::input::text_of;
use crate::write::Outcome;

/// The shell file, in the user's home folder, that may set the vault's variables.
const CONFIG: &str = ".claude/hooks/vault-config.sh";

impl Ledger {
    /// Writes the plan's note, if the user has turned a vault on. A failure is only a notice.
    pub(crate) fn export_to_vault(&self, outcome: &Outcome) {
        let config = self.env.home_file(CONFIG);
        let setting = |name| settings::variable(name).or_else(|| assignment(&config, name));
        let Some(vault) = setting("VAULT_PATH") else { return };
        if setting("VAULT_ENABLED").as_deref() != Some("1") {
            return;
        }
        self.env.notice(match self.write_note(Path::new(&vault), outcome) {
            Ok(file) => format!("Vault: the summary is in {FOLDER}/{file}."),
            Err(error) => format!("Vault: the summary was not written: {error}."),
        });
    }

    /// Returns the note's file name, which is `DATE-PROJECT-PLAN.md`.
    fn write_note(&self, vault: &Path, outcome: &Outcome) -> Result<String> {
        // The vault itself is never made, since it may be on a disk that is not mounted.
        vault.read_dir().map_err(Error::io(vault))?;
        let name = outcome.status.name.as_str();
        let project = self.project_name();
        let folder = Folder::new(vault.join(FOLDER));
        let ending = format!("-{}-{}.md", slug(&project), slug(name));
        // A later export goes to the note that this plan's first export made. A note from before
        // the plan began is that of an earlier plan of the same name.
        let began = outcome.plan.position.created.date();
        let own_dates =
            note_dates(folder.path(), &ending).into_iter().filter(|date| *date >= began);
        let date = own_dates.max().unwrap_or_else(|| self.env.now().date());

        let file = format!("{date}{ending}");
        let existing = match String::from_utf8(folder.read(&file)?.unwrap_or_default()) {
            Ok(text) => text,
            Err(error) => text_of(&file, error.as_bytes())?,
        };
        folder.write(&file, note(name, &project, &date, &outcome.plan, &existing).as_bytes())?;
        Ok(file)
    }

    /// The name of the repository's main working tree, or else of this one.
    fn project_name(&self) -> String {
        let repo = &self.env.repo;
        let root = repo.main_tree().unwrap_or(&repo.checkout);
        match root.file_name() {
            Some(name) if repo.tree.is_some() => name.to_string_lossy().into_owned(),
            _ => "unknown".into(),
        }
    }
}

/// The dates of the notes in `folder` that are named by a date and then `ending`.
fn note_dates(folder: &Path, ending: &str) -> Vec<String> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let mut dates = Vec::new();
    for entry in entries.flatten() {
        if let Some(name) = entry.file_name().to_str()
            && let Some(date) = name.strip_suffix(ending)
            && date.parse::<Timestamp>().is_ok()
        {
            dates.push(date.to_owned());
        }
    }
    dates
}

/// The value of the last assignment to `name` in a shell file, which is read and never run. It
/// understands `${NAME:-default}` and the home folder, and gives `None` for any other expansion.
fn assignment(script: &str, name: &str) -> Option<String> {
    let assigned = script.lines().rev().find_map(|line| {
        let word = shlex::split(line)?.into_iter().find(|word| word != "export")?;
        Some(word.strip_prefix(name)?.strip_prefix('=')?.to_owned())
    })?;
    let default =
        assigned.strip_prefix(&format!("${{{name}:-")).and_then(|rest| rest.strip_suffix('}'));
    let value = with_home_expanded(default.unwrap_or(&assigned));
    if value.is_empty() || value.contains(['$', '`']) {
        return None;
    }
    Some(value)
}

fn with_home_expanded(value: &str) -> String {
    let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| value.strip_prefix(home));
    match (settings::variable("HOME"), in_home) {
        (Some(home), Some(rest)) => home + rest,
        _ => value.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::assignment;

    #[test]
    fn assignments_are_read_and_nothing_is_run() {
        let script =
            "# A=0\nA=1 # on\nexport B=\"/my vault\"\nC=\"${C:-/default}\"\nD=$(touch x)\nE=\n";
        let values = ["A", "B", "C", "D", "E"].map(|name| assignment(script, name));
        assert_eq!(
            values,
            [Some("1".into()), Some("/my vault".into()), Some("/default".into()), None, None]
        );
    }
}
