//! Exports a plan's summary to the user's vault, when planning ends and when the plan does.

use std::path::{Path, PathBuf};

use planlog_format::Timestamp;
use planlog_render::vault::{FOLDER, note, slug};
use planlog_store::Folder;

use crate::env::settings;
use crate::error::{Error, Result};
use crate::open::Ledger;
use crate::text::input::text_of;
use crate::write::Outcome;

const CONFIG: &str = ".claude/hooks/vault-config.sh";
impl Ledger {
    pub(crate) fn export_to_vault(&self, outcome: &Outcome) {
        let config = settings::home_file(CONFIG).unwrap_or_default();
        let setting = |name| settings::variable(name).or_else(|| assignment(&config, name));
        let Some(vault) =
            setting("VAULT_PATH").filter(|_| setting("VAULT_ENABLED").as_deref() == Some("1"))
        else {
            return;
        };
        self.env.notice(match self.write_note(Path::new(&vault), outcome) {
            Ok(file) => format!("Vault: the summary is in {FOLDER}/{file}."),
            Err(error) => format!("Vault: the summary was not written: {error}."),
        });
    }

    fn write_note(&self, vault: &Path, Outcome { status, plan, .. }: &Outcome) -> Result<String> {
        vault.read_dir().map_err(Error::io(vault))?;
        let root = self.env.repo.main_tree().or(self
            .env
            .repo
            .tree
            .as_ref()
            .map(|_| self.env.repo.checkout.as_path()));
        let project =
            root.and_then(Path::file_name).map_or("unknown".into(), |name| name.to_string_lossy());
        let (folder, ending) =
            (vault.join(FOLDER), format!("-{}-{}.md", slug(&project), slug(status.name.as_str())));
        // A later export goes to the note that this plan's first one made.
        let names = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let dates = names.filter_map(|name| {
            name.strip_suffix(&ending)
                .filter(|date| date.parse::<Timestamp>().is_ok())
                .map(String::from)
        });
        let date = dates
            .filter(|date| *date >= plan.position.created.date())
            .max()
            .unwrap_or_else(|| self.env.now().date());
        let (folder, file) = (Folder::new(folder), format!("{date}{ending}"));
        let existing = folder.read(&file)?.unwrap_or_default();
        let existing =
            String::from_utf8(existing).or_else(|error| text_of(&file, error.as_bytes()))?;
        folder.write(
            &file,
            note(status.name.as_str(), &project, &date, plan, &existing).as_bytes(),
        )?;
        Ok(file)
    }
}

/// The last plain assignment to `name` in a shell file, which is read and never run.
fn assignment(script: &str, name: &str) -> Option<String> {
    let words = script
        .lines()
        .filter_map(shlex::split)
        .map(|words| words.into_iter().find(|word| word != "export"));
    let value = words
        .flatten()
        .filter_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        .next_back()?;
    let value = value
        .strip_prefix(&format!("${{{name}:-"))
        .and_then(|rest| rest.strip_suffix('}'))
        .unwrap_or(&value);
    let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| value.strip_prefix(home));
    let value = match in_home.zip(settings::variable("HOME")) {
        Some((rest, home)) => PathBuf::from(home + rest).display().to_string(),
        None => value.into(),
    };
    Some(value).filter(|value| !value.is_empty() && !value.contains(['$', '`']))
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
