//! Codex's `config.toml`: the server, and a sandbox that can write the store.
//!
//! The grant is a permission profile. `sandbox_workspace_write.writable_roots` would be shorter,
//! but Codex fails every shell command when such a root is missing, as the store is in a fresh
//! clone, and as `.git/` is in a linked worktree.

use std::fs;

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use crate::part::Edited;
use crate::{SERVER, Setup, files, line_ends};

pub(crate) const CONFIG: &str = ".codex/config.toml";

const SERVERS: &str = "mcp_servers";
const PROFILES: &str = "permissions";
const CHOSEN_PROFILE: &str = "default_permissions";
const PROFILE: &str = "planlog";
const STORE: &str = ".git/planlog";

pub(crate) fn add(text: &str, grant: bool) -> Edited {
    let mut config = parse(text)?;
    let server = table(config.as_table_mut(), &[SERVERS, SERVER])?;
    set(server, "command", "planlog");
    let args = server.get("args").and_then(Item::as_array);
    if !args.is_some_and(|args| args.iter().map(|arg| arg.as_str()).eq([Some("mcp")])) {
        server.insert("args", value(Array::from_iter(["mcp"])));
    }
    if grant {
        set(config.as_table_mut(), CHOSEN_PROFILE, PROFILE);
        let profile = table(config.as_table_mut(), &[PROFILES, PROFILE])?;
        set(profile, "extends", ":workspace");
        set(table(profile, &["filesystem", ":workspace_roots"])?, STORE, "write");
    } else {
        revoke(&mut config);
    }
    Ok(print(&config, text))
}

pub(crate) fn remove(text: &str) -> Edited {
    let mut config = parse(text)?;
    take(&mut config, SERVERS, SERVER);
    revoke(&mut config);
    Ok(print(&config, text))
}

/// Without git the store is an ordinary folder of the workspace.
pub(crate) fn needs_grant(setup: &Setup) -> bool {
    setup.store.parent() != Some(setup.checkout)
}

/// Why the store cannot be granted. A sandbox that someone chose is never replaced.
pub(crate) fn obstacle(setup: &Setup) -> Option<String> {
    let user = setup.user_folder.as_ref().map(|folder| folder.join("config.toml"));
    files::resolve(setup.checkout, CONFIG).into_iter().chain(user).find_map(|path| {
        let config = parse(&line_ends::plain(&fs::read_to_string(&path).ok()?)).ok()?;
        let keys = ["sandbox_mode", "sandbox_workspace_write", CHOSEN_PROFILE];
        let is_chosen = |key: &&str| config.get(key).is_some_and(|v| v.as_str() != Some(PROFILE));
        let key = keys.into_iter().find(is_chosen)?;
        Some(format!(
            "{} sets `{key}`",
            path.strip_prefix(setup.checkout).unwrap_or(&path).display()
        ))
    })
}

fn revoke(config: &mut DocumentMut) {
    if config.get(CHOSEN_PROFILE).and_then(Item::as_str) == Some(PROFILE) {
        config.remove(CHOSEN_PROFILE);
    }
    take(config, PROFILES, PROFILE);
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| error.to_string())
}

/// Printing tidies a little, so an unchanged document keeps its own text.
fn print(config: &DocumentMut, original: &str) -> String {
    let printed = config.to_string();
    let is_same = parse(original).is_ok_and(|old| old.to_string() == printed);
    if is_same { original.into() } else { printed }
}

/// The table at a path, made if it is missing.
fn table<'a>(
    mut parent: &'a mut dyn TableLike,
    path: &[&str],
) -> Result<&'a mut dyn TableLike, String> {
    for name in path {
        if !parent.contains_key(name) {
            let mut new = Table::new();
            new.set_implicit(true);
            parent.insert(name, Item::Table(new));
        }
        let child = parent.get_mut(name).and_then(Item::as_table_like_mut);
        parent = child.ok_or_else(|| format!("`{name}` is not a table"))?;
    }
    Ok(parent)
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    if table.get(key).and_then(Item::as_str) != Some(text) {
        table.insert(key, value(text));
    }
}

/// Removes `parent.key`. A comment above its header may be about anything, so that stays.
fn take(config: &mut DocumentMut, parent: &str, key: &str) {
    let parent = config.get_mut(parent).and_then(Item::as_table_like_mut);
    let Some(Item::Table(old)) = parent.and_then(|parent| parent.remove(key)) else { return };
    let above = old.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
    if above.contains('#') {
        let trailing = config.trailing().as_str().unwrap_or_default();
        config.set_trailing(format!("{}\n{trailing}", above.trim_end()));
    }
}
