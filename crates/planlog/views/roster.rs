//! The team and the reviewers.

use planlog_workflow::{Position, Purpose, Stage, list};
use serde_json::{Value, json};

use crate::screen::*;

fn stages(position: &Position) -> impl Iterator<Item = &Stage> {
    position
        .stages
        .iter()
        .filter(|stage| matches!(stage.def.purpose, Purpose::Team | Purpose::Reviewers))
}

fn available(Stage { def, pass, .. }: &Stage) -> Vec<&String> {
    def.pool.iter().filter(|name| !pass.roster.members.contains(name)).collect()
}

pub fn json(position: &Position) -> Value {
    let each = stages(position).map(|stage| {
        let mandatory = Some(&stage.def.roles).filter(|_| stage.def.purpose == Purpose::Reviewers);
        json!({ "stage": stage.def.key, "members": stage.pass.roster.members, "mandatory": mandatory.into_iter().flatten().collect::<Vec<_>>(), "available": available(stage), "adjustments": stage.pass.roster.rounds })
    });
    each.collect()
}

pub fn text(screen: &mut Screen, position: &Position) {
    for stage in stages(position) {
        screen.styled(BOLD, &stage.def.title).end();
        let mandatory = stage.def.roles.iter().filter(|_| stage.def.purpose == Purpose::Reviewers);
        let rows = [
            ("Mandatory", list(mandatory)),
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
