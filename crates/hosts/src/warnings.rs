//! Looks for settings that would keep an installation from working as it should.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Map, Value};

use crate::host::{AGENTS_FILE, GEMINI_FILE};
use crate::{Host, Setup, codex, files, json, line_ends};

/// A sentence or two for the user about each problem in the host's settings. `in_project`
/// says whether the project's own files have planlog, or are about to.
pub(crate) fn find(setup: &Setup, in_project: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    match setup.host {
        Host::Claude => {
            warnings.extend(plugin_enabled_too(setup).filter(|_| in_project));
            warnings.extend(hooks_disabled(setup));
        }
        Host::Codex => {
            warnings.extend(store_not_granted(setup));
            warnings.extend(agents_file_overridden(setup));
        }
        Host::Gemini => warnings.extend(agents_file_not_listed(setup)),
        Host::Copilot | Host::Cursor | Host::VsCode | Host::Agents => {}
    }
    warnings
}

/// The `planlog` that a host would run, given the value of `PATH`.
pub fn find_on_path(search_path: &OsStr) -> Option<PathBuf> {
    let program = format!("planlog{}", env::consts::EXE_SUFFIX);
    env::split_paths(search_path).map(|folder| folder.join(&program)).find(|path| path.is_file())
}

pub(crate) fn not_on_path(setup: &Setup) -> Option<String> {
    if find_on_path(&setup.search_path).is_some() {
        return None;
    }
    Some(
        "`planlog` is not on PATH, where the host will look for it. Add its folder to PATH.".into(),
    )
}

/// The full name of planlog's plugin, if the host has it enabled.
pub(crate) fn enabled_plugin(setup: &Setup) -> Option<String> {
    let mut plugins = Map::new();
    for file in settings(setup) {
        if let Some(listed) = file["enabledPlugins"].as_object() {
            plugins.extend(listed.clone());
        }
    }
    let mut enabled = plugins.into_iter().filter(|(_, is_enabled)| *is_enabled == true);
    enabled.find(|(name, _)| name.starts_with("planlog@")).map(|(name, _)| name)
}

fn plugin_enabled_too(setup: &Setup) -> Option<String> {
    let name = enabled_plugin(setup)?;
    Some(format!(
        "The plugin {name} is enabled too, so each hook will run twice. Keep one: \
         `planlog setup claude --remove`, or `claude plugin disable {name}`."
    ))
}

fn hooks_disabled(setup: &Setup) -> Option<String> {
    let files = settings(setup);
    let is_disabled = files.iter().rev().find_map(|file| file["disableAllHooks"].as_bool())?;
    if !is_disabled {
        return None;
    }
    Some("`disableAllHooks` is set, so there will be no brief and no guard.".into())
}

fn store_not_granted(setup: &Setup) -> Option<String> {
    if !codex::needs_grant(setup) {
        return None;
    }
    let reason = match codex::grant_obstacle(setup) {
        Some(obstacle) => obstacle,
        None if setup.store.starts_with(setup.checkout) => return None,
        None => "the store is outside this checkout".into(),
    };
    Some(format!(
        "Codex's sandbox was not given the store, because {reason}. The MCP tools do not need it. \
         For planlog's shell commands, start Codex with `--add-dir '{}'`.",
        setup.store.display()
    ))
}

fn agents_file_overridden(setup: &Setup) -> Option<String> {
    if !setup.checkout.join("AGENTS.override.md").exists() {
        return None;
    }
    Some(
        "Codex reads AGENTS.override.md instead of AGENTS.md. Copy planlog's section there.".into(),
    )
}

fn agents_file_not_listed(setup: &Setup) -> Option<String> {
    let files = settings(setup);
    let listed = files.iter().rev().find_map(|file| file["context"].get("fileName"))?;
    let names = match listed {
        Value::Array(names) => names.as_slice(),
        single => std::slice::from_ref(single),
    };
    if names.iter().any(|name| name == AGENTS_FILE || name == GEMINI_FILE) {
        return None;
    }
    Some("Gemini CLI will not read AGENTS.md until `context.fileName` lists it.".into())
}

/// The host's JSON settings files that can be read. A later file overrides an earlier file.
fn settings(setup: &Setup) -> Vec<Value> {
    let mut paths = Vec::new();
    if let Some(folder) = &setup.user_folder {
        paths.push(folder.join("settings.json"));
    }
    for name in ["settings.json", "settings.local.json"] {
        if let Ok(path) = files::resolve(setup.checkout, &format!("{}/{name}", setup.host.folder()))
        {
            paths.push(path);
        }
    }
    let texts = paths.iter().filter_map(|path| fs::read_to_string(path).ok());
    texts.map(|text| json::value(&line_ends::normalize(&text))).collect()
}
