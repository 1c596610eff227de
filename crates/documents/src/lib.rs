//! Reads the Markdown and JSON that people and models write into the workflow's types.
//!
//! The crate is pure: it knows no files, clock or environment. Bytes go through [`decode`] once,
//! and the readers take the text that comes out of it.
//!
//! Each module imports only from those before it in this list: `text`, `json`, `markdown`, `units`,
//! `spec`, `findings`, `reply`, `flows`, `lists`, `work`.

mod findings;
mod flows;
mod json;
mod lists;
mod markdown;
mod reply;
mod spec;
mod text;
mod units;
mod work;

pub use findings::{FindingsReading, read_findings, read_findings_document};
pub use flows::blueprint::{legacy, read_premortem};
pub use flows::delegation::{is_advisory_report, named_agents, read_reviewer_picks, says_approved};
pub use flows::kiln::{MasterPlan, final_plan, is_blank_master_plan, read_master_plan};
pub use flows::shipyard;
pub use lists::{Checkbox, ListFormat, Task, TaskList, read_task_list};
pub use markdown::{front_matter_len, plain, sections};
pub use reply::{
    read_panel_reply, read_reply, stated_confidence, stated_vote, without_outer_fence,
};
pub use spec::{success_criteria, test_cases};
pub use text::{ReadError, conflict_line, conflict_sides, decode, lookalike_advice};
pub use units::Flaw;
pub use work::{
    Checklist, DecisionsReading, WorkDocument, WorkFormat, finished_units, read_decisions,
    read_decisions_of_file, read_spec, read_work, read_work_file,
};
