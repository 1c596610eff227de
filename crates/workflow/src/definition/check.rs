//! Finds the stages of a table that no plan could get through.

use crate::model::{MAX_ROLES, Purpose, StageDef, Writes, is_role};

/// Why a stage could not be worked through after those before it.
pub(super) fn flaw(def: &StageDef, earlier: &[StageDef]) -> Option<String> {
    use Purpose::*;
    let follows = |purpose| earlier.iter().any(|other| other.purpose == purpose);
    let names = || def.roles.iter().chain(&def.pool);
    let is_name = |name: &&String| {
        is_role(&if def.purpose == Approve { name.replace(' ', "-") } else { name.to_string() })
    };
    if let Some(name) = names().find(|name| !is_name(name)) {
        return Some(format!("names `{name}`; a name has letters, digits, `-` and `_`"));
    }
    let problem = match def.purpose {
        _ if earlier.iter().any(|other| other.is_called(def.key.as_str())) => {
            "has the key of an earlier one"
        }
        _ if def.key.as_str().contains(' ') => "has a space in its key",
        _ if def.roles.len().max(def.pool.len()) > MAX_ROLES => "has over 64 names",
        _ if def.writes == Writes::Nothing && def.is_approvable() => {
            "writes nothing, so it can have no documents"
        }
        Specify | Team | Consult | Reviewers | Execute if follows(def.purpose) => {
            "has the purpose of an earlier one"
        }
        Specify if def.documents.is_empty() => "needs a document for its work units",
        Specify if follows(Execute) => "must come before the stage that executes",
        Team if def.documents.len() != 2 => "needs two documents: the meta-plan and its re-run",
        Consult if !follows(Team) => "needs a team stage before it",
        Reviewers if !follows(Specify) => "needs a specify stage before it",
        Approve | Panel if !earlier.iter().any(StageDef::is_approvable) => {
            "needs a stage with documents before it"
        }
        Panel
            if def.roles.is_empty()
                && earlier
                    .iter()
                    .all(|other| other.purpose != Reviewers || other.roles.is_empty()) =>
        {
            "needs at least one mandatory reviewer"
        }
        _ => return None,
    };
    Some(problem.into())
}
