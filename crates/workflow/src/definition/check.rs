//! Finds the stages of a table that no plan could get through.

use crate::model::{MAX_ROLES, Purpose, StageDef, Writes, is_role};

/// Why a plan could not get through the stage `def` after the `earlier` ones, in words that follow
/// the stage's key.
pub(super) fn flaw(def: &StageDef, earlier: &[StageDef]) -> Option<String> {
    if let Some(name) = invalid_name(def) {
        return Some(format!("names `{name}`; a name has letters, digits, `-` and `_`"));
    }
    let problem = flaw_in_any_stage(def, earlier).or_else(|| flaw_for_purpose(def, earlier))?;
    Some(problem.into())
}

fn invalid_name(def: &StageDef) -> Option<&String> {
    def.roles.iter().chain(&def.pool).find(|name| {
        // An approver's name never becomes a file's name, so it may have spaces.
        if def.purpose == Purpose::Approve {
            !is_role(&name.replace(' ', "-"))
        } else {
            !is_role(name)
        }
    })
}

fn flaw_in_any_stage(def: &StageDef, earlier: &[StageDef]) -> Option<&'static str> {
    if earlier.iter().any(|other| other.is_called(def.key.as_str())) {
        Some("has the key of an earlier one")
    } else if def.key.as_str().contains(' ') {
        Some("has a space in its key")
    } else if def.roles.len().max(def.pool.len()) > MAX_ROLES {
        Some("has over 64 names")
    } else if def.writes == Writes::Nothing && def.is_approvable() {
        Some("writes nothing, so it can have no documents")
    } else {
        None
    }
}

fn flaw_for_purpose(def: &StageDef, earlier: &[StageDef]) -> Option<&'static str> {
    use Purpose::{Approve, Consult, Execute, Panel, Reviewers, Specify, Team};
    let follows = |purpose| earlier.iter().any(|other| other.purpose == purpose);
    let problem = match def.purpose {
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
        Panel if def.roles.is_empty() && !earlier.iter().any(names_mandatory_reviewers) => {
            "needs at least one mandatory reviewer"
        }
        _ => return None,
    };
    Some(problem)
}

fn names_mandatory_reviewers(def: &StageDef) -> bool {
    def.purpose == Purpose::Reviewers && !def.roles.is_empty()
}
