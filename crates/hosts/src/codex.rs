//! Codex's `config.toml`: the server, and a sandbox that can write the store.
//!
//! The grant is a permission profile. `sandbox_workspace_write.writable_roots` would be shorter,
//! but Codex fails every shell command when such a root is missing, as the store is in a fresh
//! clone, and as `.git/` is in a linked worktree.

use std::fs;
use std::path::Path;

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value, value};

use crate::error::Malformed;
use crate::{SERVER, Setup, files, line_ends};

pub(crate) const CONFIG: &str = ".codex/config.toml";

const SERVERS: &str = "mcp_servers";
const PROFILES: &str = "permissions";
const CHOSEN_PROFILE: &str = "default_permissions";
const PROFILE: &str = "planlog";
const STORE: &str = ".git/planlog";
/// The key of the variables that Codex passes on to a server, beyond a few such as `PATH`.
const PASSED_ON: &str = "env_vars";
/// The variables by which a user changes what the server does.
const VARIABLES: [&str; 10] = [
    "CLAUDE_CONFIG_DIR",
    "GIT_AUTHOR_NAME",
    "GIT_CONFIG_GLOBAL",
    "PLANLOG_ACTOR",
    "PLANLOG_LOCK_WAIT",
    "PLANLOG_PLAN",
    "PLANLOG_WORKER",
    "VAULT_ENABLED",
    "VAULT_PATH",
    "XDG_CONFIG_HOME",
];

/// Adds the server. The permission profile is added if `grants_store`, and otherwise taken out.
pub(crate) fn add(text: &str, grants_store: bool) -> Result<String, Malformed> {
    let mut config = parse(text)?;
    let server = table_or_create(config.as_table_mut(), &[SERVERS, SERVER])?;
    set(server, "command", "planlog");
    let args = server.get("args").and_then(Item::as_array);
    let has_right_args = args.is_some_and(|args| args.iter().map(Value::as_str).eq([Some("mcp")]));
    if !has_right_args {
        server.insert("args", value(Array::from_iter(["mcp"])));
    }
    pass_variables_on(server)?;
    if grants_store {
        set(config.as_table_mut(), CHOSEN_PROFILE, PROFILE);
        let profile = table_or_create(config.as_table_mut(), &[PROFILES, PROFILE])?;
        set(profile, "extends", ":workspace");
        set(table_or_create(profile, &["filesystem", ":workspace_roots"])?, STORE, "write");
    } else {
        revoke_grant(&mut config);
    }
    Ok(print(&config, text))
}

/// Adds planlog's variables to those that the user has listed.
fn pass_variables_on(server: &mut dyn TableLike) -> Result<(), Malformed> {
    let listed = server.entry(PASSED_ON).or_insert(value(Array::new())).as_array_mut();
    let listed = listed.ok_or(Malformed::NotArray(PASSED_ON.into()))?;
    for name in VARIABLES {
        if !listed.iter().any(|known| known.as_str() == Some(name)) {
            listed.push(name);
        }
    }
    Ok(())
}

pub(crate) fn remove(text: &str) -> Result<String, Malformed> {
    let mut config = parse(text)?;
    remove_table(&mut config, SERVERS, SERVER);
    revoke_grant(&mut config);
    Ok(print(&config, text))
}

/// Whether the sandbox would keep Codex from writing the store. Without git the store is an
/// ordinary folder of the workspace, and needs no grant.
pub(crate) fn needs_grant(setup: &Setup) -> bool {
    setup.store.parent() != Some(setup.checkout)
}

/// Why the store cannot be granted, if there is a reason. A sandbox that someone chose is never
/// replaced.
pub(crate) fn grant_obstacle(setup: &Setup) -> Option<String> {
    let project = files::resolve(setup.checkout, CONFIG).ok();
    let user = setup.user_folder.as_ref().map(|folder| folder.join("config.toml"));
    for path in [project, user].into_iter().flatten() {
        if let Some(key) = sandbox_setting(&path) {
            return Some(format!("{} sets `{key}`", setup.display(&path)));
        }
    }
    None
}

/// The first key by which a configuration file chooses a sandbox other than planlog's profile.
fn sandbox_setting(path: &Path) -> Option<&'static str> {
    let text = fs::read_to_string(path).ok()?;
    let config = parse(&line_ends::normalize(&text)).ok()?;
    ["sandbox_mode", "sandbox_workspace_write", CHOSEN_PROFILE]
        .into_iter()
        .find(|key| config.get(key).is_some_and(|setting| setting.as_str() != Some(PROFILE)))
}

fn revoke_grant(config: &mut DocumentMut) {
    if config.get(CHOSEN_PROFILE).and_then(Item::as_str) == Some(PROFILE) {
        config.remove(CHOSEN_PROFILE);
    }
    remove_table(config, PROFILES, PROFILE);
}

fn parse(text: &str) -> Result<DocumentMut, Malformed> {
    Ok(text.parse()?)
}

/// Printing tidies the layout a little, so an unchanged document keeps its original text.
fn print(config: &DocumentMut, original: &str) -> String {
    let printed = config.to_string();
    let is_same = parse(original).is_ok_and(|old| old.to_string() == printed);
    if is_same { original.into() } else { printed }
}

/// The table at a path of keys. Missing tables on the way are created.
fn table_or_create<'a>(
    mut parent: &'a mut dyn TableLike,
    path: &[&str],
) -> Result<&'a mut dyn TableLike, Malformed> {
    for name in path {
        if !parent.contains_key(name) {
            let mut new = Table::new();
            new.set_implicit(true);
            parent.insert(name, Item::Table(new));
        }
        let child = parent.get_mut(name).and_then(Item::as_table_like_mut);
        parent = child.ok_or_else(|| Malformed::NotTable((*name).into()))?;
    }
    Ok(parent)
}

/// Sets a key, but leaves an equal value alone so that its quotes and comments stay.
fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    if table.get(key).and_then(Item::as_str) != Some(text) {
        table.insert(key, value(text));
    }
}

/// Removes `parent.key`. A comment above the table's header may be about anything, so the comment
/// is moved to the end of the file.
fn remove_table(config: &mut DocumentMut, parent: &str, key: &str) {
    let parent = config.get_mut(parent).and_then(Item::as_table_like_mut);
    let Some(Item::Table(old)) = parent.and_then(|parent| parent.remove(key)) else { return };
    let above = old.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
    if above.contains('#') {
        let trailing = config.trailing().as_str().unwrap_or_default();
        config.set_trailing(format!("{}\n{trailing}", above.trim_end()));
    }
}
