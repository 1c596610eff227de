//! A dual plan's settings, from its flags and from Kiln's own files.

use planlog_render::kiln::{MEMORY_FOLDER, PLANNING_STATE, field};
use planlog_store::Folder;
use planlog_workflow::kiln::{KilnSettings, MEMORY};
use planlog_workflow::{Code, PlanRoot};
use serde_json::Value;

use crate::env::repo::Checkout;
use crate::error::{Error, Result};
use crate::text::input::{text_of, unreadable};
use crate::write::NewPlan;

const DEFAULT_DEBATE_MODE: u8 = 2;
const DEFAULT_ROUNDS: u64 = 3;
const MAX_ROUNDS: u64 = 20;

/// The settings of a new dual plan: its flags, else what Kiln's own files say.
pub(super) fn settings_of_new(
    checkout: &Checkout,
    root: &PlanRoot,
    new: &NewPlan,
) -> Result<KilnSettings> {
    let mut folder = Folder::new(checkout.root.join(root.as_str()));
    if let Some(path) = &new.memory_dir {
        folder.mount(MEMORY_FOLDER.name, path.clone());
    }
    let memory = text_or_empty(&folder, MEMORY)?;
    let planning_state = text_or_empty(&folder, PLANNING_STATE)?;
    if !new.archive {
        check_is_planning(&memory)?;
    }
    let config = read_config(&folder)?;
    let preferences = &config["preferences"];
    let configured_mode = preferences["debate_mode"].to_string();
    let mode =
        new.debate_mode.as_deref().or(field(&memory, "debate_mode")).unwrap_or(&configured_mode);
    let debate_mode = match mode.parse() {
        Ok(mode @ 1..=3) => mode,
        _ => DEFAULT_DEBATE_MODE,
    };
    let earlier_events = planning_state.lines().filter(|line| line.starts_with("- ["));
    Ok(KilnSettings {
        project: checkout.root.file_name().unwrap_or_default().to_string_lossy().into(),
        outside_memory: new.memory_dir.is_some(),
        debate_mode,
        max_rounds: max_rounds(&config)?,
        earlier_events: earlier_events.map(String::from).collect(),
    })
}

/// The limit on a debate's rounds, as the settings in the plan's `folder` have it now.
pub(super) fn max_rounds_now(folder: &Folder) -> Result<usize> {
    max_rounds(&read_config(folder)?)
}

fn max_rounds(config: &Value) -> Result<usize> {
    let stated = &config["preferences"]["debate_rounds_max"];
    let rounds = match stated {
        Value::Null => Some(DEFAULT_ROUNDS),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_u64(),
    };
    let Some(rounds) = rounds else {
        let message = format!("`debate_rounds_max` in config.json is {stated}, which is no count");
        let hint = format!("Give a whole number from 1 to {MAX_ROUNDS}, then run this again.");
        return Err(Error::new(Code::Invalid, message, hint));
    };
    Ok(rounds.clamp(1, MAX_ROUNDS) as usize)
}

/// Refuses to plan a project that Kiln's memory says is already being built.
fn check_is_planning(memory: &str) -> Result<()> {
    if let Some(stage @ ("execution" | "validation" | "complete")) = field(memory, "stage") {
        let message = format!("MEMORY.md says that this project is past planning, at {stage}");
        let hint = "To plan it afresh, set `stage: planning` in MEMORY.md first.";
        return Err(Error::new(Code::WrongStage, message, hint));
    }
    Ok(())
}

/// Kiln's settings, or `null` if their file is absent or blank.
fn read_config(folder: &Folder) -> Result<Value> {
    match text_or_empty(folder, "config.json")?.trim() {
        "" => Ok(Value::Null),
        json => serde_json::from_str(json).map_err(|error| unreadable("config.json", error)),
    }
}

fn text_or_empty(folder: &Folder, name: &str) -> Result<String> {
    match folder.read_document(name)? {
        Some(bytes) => text_of(name, &bytes),
        None => Ok(String::new()),
    }
}
