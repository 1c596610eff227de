//! The settings with which a dual plan begins.

use planlog_render::kiln::{MEMORY_FOLDER, PLANNING_STATE, field};
use planlog_store::Folder;
use planlog_workflow::kiln::{KilnSettings, MEMORY};
use planlog_workflow::{Code, PlanRoot};

use crate::env::repo::Checkout;
use crate::error::{Error, Result};
use crate::text::input::{text_of, unreadable};
use crate::write::NewPlan;

const MAX_ROUNDS: u64 = 20;

/// The settings of a new dual plan: its flags, else what Kiln's own files say.
pub(super) fn settings_of_new(
    checkout: &Checkout,
    root: &PlanRoot,
    new: &NewPlan,
) -> Result<KilnSettings> {
    let mut folder = Folder::new(checkout.root.join(root.as_str()));
    new.memory_dir.iter().for_each(|path| folder.mount(MEMORY_FOLDER.name, path.clone()));
    let text =
        |name| folder.read_document(name)?.map_or(Ok(String::new()), |bytes| text_of(name, &bytes));
    let (memory, state) = (text(MEMORY)?, text(PLANNING_STATE)?);
    if let Some(stage @ ("execution" | "validation" | "complete")) =
        field(&memory, "stage").filter(|_| !new.archive)
    {
        let hint = "To plan it afresh, set `stage: planning` in MEMORY.md first.";
        return Err(Error::new(
            Code::WrongStage,
            format!("MEMORY.md says that this project is past planning, at {stage}"),
            hint,
        ));
    }
    let config: serde_json::Value = match text("config.json")?.trim() {
        "" => serde_json::Value::Null,
        json => serde_json::from_str(json).map_err(|error| unreadable("config.json", error))?,
    };
    let configured = config["preferences"]["debate_mode"].to_string();
    let mode = new.debate_mode.as_deref().or(field(&memory, "debate_mode")).unwrap_or(&configured);
    let rounds = config["preferences"]["debate_rounds_max"].as_u64().unwrap_or(3);
    Ok(KilnSettings {
        project: checkout.root.file_name().unwrap_or_default().to_string_lossy().into(),
        outside_memory: new.memory_dir.is_some(),
        debate_mode: mode.parse().ok().filter(|mode| (1..=3).contains(mode)).unwrap_or(2),
        max_rounds: rounds.clamp(1, MAX_ROUNDS) as usize,
        earlier_events: state
            .lines()
            .filter(|line| line.starts_with("- ["))
            .map(String::from)
            .collect(),
    })
}
