//! What would keep an installation from working as it should.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::host::{AGENTS, GEMINI};
use crate::{Host, Setup, codex, files, json, line_ends};

pub(crate) fn warnings(setup: &Setup) -> Vec<String> {
    let specific = match setup.host {
        Host::Claude => [plugin(setup), hooks_disabled(setup)],
        Host::Codex => [sandbox(setup), overridden(setup)],
        Host::Cursor => [Some("Cursor gets no hooks, so nothing guards its edits.".into()), None],
        Host::Gemini => [context_files(setup), None],
    };
    [not_on_path(setup)].into_iter().chain(specific).flatten().collect()
}

fn not_on_path(setup: &Setup) -> Option<String> {
    let program = format!("planlog{}", env::consts::EXE_SUFFIX);
    let found = env::split_paths(&setup.search_path).any(|folder| folder.join(&program).is_file());
    let warning =
        "`planlog` is not on PATH, where the host will look for it. Add its folder to PATH.";
    (!found).then(|| warning.into())
}

fn plugin(setup: &Setup) -> Option<String> {
    let mut plugins = serde_json::Map::new();
    for settings in settings(setup) {
        plugins.extend(settings["enabledPlugins"].as_object().cloned().unwrap_or_default());
    }
    let (name, _) =
        plugins.iter().find(|(name, on)| name.starts_with("planlog@") && **on == true)?;
    Some(format!(
        "The plugin {name} is enabled too, so each hook will run twice. Keep one: \
         `planlog setup claude --remove`, or `claude plugin disable {name}`."
    ))
}

fn hooks_disabled(setup: &Setup) -> Option<String> {
    let disabled = settings(setup).filter_map(|file| file["disableAllHooks"].as_bool()).last()?;
    disabled.then(|| "`disableAllHooks` is set, so there will be no brief and no guard.".into())
}

fn sandbox(setup: &Setup) -> Option<String> {
    let elsewhere = || {
        let is_elsewhere = !setup.store.starts_with(setup.checkout);
        is_elsewhere.then(|| "the store is outside this checkout".into())
    };
    let reason = codex::obstacle(setup).or_else(elsewhere).filter(|_| codex::needs_grant(setup))?;
    Some(format!(
        "Codex's sandbox was not given the store, because {reason}. The MCP tools do not need it. \
         For planlog's shell commands, start Codex with `--add-dir '{}'`.",
        setup.store.display()
    ))
}

fn overridden(setup: &Setup) -> Option<String> {
    let warning =
        "Codex reads AGENTS.override.md instead of AGENTS.md. Copy planlog's section there.";
    setup.checkout.join("AGENTS.override.md").exists().then(|| warning.into())
}

fn context_files(setup: &Setup) -> Option<String> {
    let names =
        settings(setup).filter_map(|file| file["context"].get("fileName").cloned()).last()?;
    let names = names.as_array().cloned().unwrap_or_else(|| vec![names]);
    let is_read = names.iter().any(|name| name == AGENTS || name == GEMINI);
    (!is_read)
        .then(|| "Gemini CLI will not read AGENTS.md until `context.fileName` lists it.".into())
}

/// The host's JSON settings, weakest first.
fn settings(setup: &Setup) -> impl Iterator<Item = Value> {
    let project = ["settings.json", "settings.local.json"].into_iter().filter_map(|name| {
        files::resolve(setup.checkout, &format!("{}/{name}", setup.host.folder())).ok()
    });
    let user = setup.user_folder.iter().map(|folder| folder.join("settings.json"));
    let read =
        |path: PathBuf| Some(json::value(&line_ends::plain(&fs::read_to_string(path).ok()?)));
    user.chain(project).filter_map(read)
}
