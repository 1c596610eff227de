//! Reads the log of a Kiln debate.

use planlog_workflow::DocName;
use planlog_workflow::kiln::Side;

use crate::markdown;

/// The plan with which the log says that `side` ended. Kiln gives whole paths, which may be another
/// machine's, so only the file's name counts.
pub fn final_plan(log: &str, side: Side) -> Option<DocName> {
    let path = markdown::labelled_values(log, &side.final_label().to_lowercase()).last()?;
    let words = path.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.'));
    let names = words.map(|word| format!("plans/{}", word.trim_end_matches('.')));
    names.filter_map(|name| name.parse().ok()).rfind(|name| side.wrote(name))
}
