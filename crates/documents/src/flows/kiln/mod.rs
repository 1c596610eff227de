//! Readers for Kiln's files: the master plan and the log of a debate.

mod debate_log;
mod labelled;
mod master_plan;

pub use debate_log::final_plan;
pub use master_plan::{MasterPlan, is_blank_master_plan, read_master_plan};
