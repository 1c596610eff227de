//! The team and the reviewers.

use planlog_ledger::workflow::{Position, Purpose, Stage, list};
use serde_json::{Value, json};

use crate::screen::{BOLD, Screen};

fn stages_with_roster(position: &Position) -> impl Iterator<Item = &Stage> {
    position
        .stages
        .iter()
        .filter(|stage| matches!(stage.def.purpose, Purpose::Team | Purpose::Reviewers))
}

fn mandatory(Stage { def, .. }: &Stage) -> &[String] {
    if def.purpose == Purpose::Reviewers { &def.roles } else { &[] }
}

fn available(Stage { def, pass, .. }: &Stage) -> Vec<&String> {
    def.pool.iter().filter(|name| !pass.roster.members.contains(name)).collect()
}

pub fn json(position: &Position) -> Value {
    let rosters = stages_with_roster(position).map(|stage| {
        json!({
            "stage": stage.def.key,
            "members": stage.pass.roster.members,
            "mandatory": mandatory(stage),
            "available": available(stage),
            "adjustments": stage.pass.roster.rounds,
        })
    });
    rosters.collect()
}

pub fn text(screen: &mut Screen, position: &Position) {
    for stage in stages_with_roster(position) {
        screen.styled(BOLD, &stage.def.title).end();
        let rows = [
            ("Mandatory", list(mandatory(stage))),
            ("Picked", list(&stage.pass.roster.members)),
            ("Available", list(available(stage))),
        ];
        for (title, names) in rows.into_iter().filter(|(_, names)| !names.is_empty()) {
            screen.line(format!("  {title}: {names}"));
        }
    }
    if screen.is_empty() {
        screen.line(format!("The {} workflow has no roster.", position.workflow));
    }
}
