//! Work units: their list, a claim's brief, and who holds what.

use planlog_ledger::format::{Actor, Channel, Timestamp};
use planlog_ledger::render::Story;
use planlog_ledger::workflow::{
    Board, Elsewhere, Next, Summary, Unit, UnitStatus, WorkFigures, clip, list,
};
use planlog_ledger::{HeldUnit, Ledger, Outcome};
use serde::Serialize;
use serde_json::{Value, json};

use super::columns::{pad, widest};
use crate::screen::{BOLD, DIM, GOOD, PLAIN, Screen, WARN};

#[derive(Serialize)]
pub struct Row<'a> {
    id: &'a str,
    description: &'a str,
    deps: &'a [String],
    files: &'a [String],
    status: UnitStatus,
    /// Whether the unit can be claimed now.
    pub ready: bool,
    holder: Option<&'a Actor>,
    /// The worktree or branch that has claimed or finished it, if that is not this checkout.
    elsewhere: Option<&'a str>,
    /// Why a pending unit is not ready.
    hindrance: Option<String>,
}

/// A row for each unit. No unit is ready unless the plan as a whole is in a state that `can_claim`.
pub fn rows<'a>(board: &Board<'a>, can_claim: bool) -> Vec<Row<'a>> {
    let rows = board.plan.spec.units().iter().map(|unit| {
        let status = board.status(&unit.id);
        let is_pending = status == UnitStatus::Pending;
        let hindrance = if is_pending { board.hindrance(unit) } else { None };
        Row {
            id: &unit.id,
            description: &unit.description,
            deps: &unit.deps,
            files: &unit.files,
            status,
            ready: is_pending && can_claim && hindrance.is_none(),
            holder: board.claims(&unit.id).next().map(|claim| &claim.holder),
            elsewhere: board.elsewhere(&unit.id).next().map(|work| work.place.as_str()),
            hindrance: hindrance.map(|hindrance| hindrance.to_string()),
        }
    });
    rows.collect()
}

/// The text of `unit ready`.
pub fn table(screen: &mut Screen, rows: &[Row]) {
    let width = widest(rows.iter().map(|row| row.id)).min(24);
    let status = |row: &Row| if row.ready { "ready" } else { row.status.as_str() };
    let status_width = rows.iter().map(|row| status(row).len()).max().unwrap_or(0);
    for row in rows {
        screen.styled(BOLD, format!("{}  ", pad(row.id, width)));
        let style = if row.ready { GOOD } else { PLAIN };
        screen.styled(style, format!("{:<status_width$}  ", status(row)));
        let remark = row.holder.map(Actor::to_string).or(row.hindrance.clone());
        screen.text(clip(row.description, 70));
        screen.styled(DIM, remark.map(|remark| format!("  ({remark})")).unwrap_or_default()).end();
    }
    if rows.is_empty() {
        screen.line("No unit is ready. `planlog unit ready --all` shows what each waits for.");
    }
}

/// How many units have each status, who holds which, and which have failed. The claims of `caller`
/// are marked as theirs.
pub fn progress(screen: &mut Screen, summary: &Summary, caller: Option<&Actor>) {
    let Some(work) = &summary.work else { return };
    // A list of tasks has its count in the headline.
    if summary.tasks.is_none() {
        let counts = work.counts.iter().rev();
        let counts = counts.map(|(status, n)| format!("{n} {}", status.as_str().replace('_', " ")));
        screen.blank().line(format!("Units: {}", list(counts)));
    } else if !(work.claims.is_empty() && work.elsewhere.is_empty() && work.failed.is_empty()) {
        screen.blank();
    }
    for (id, claim) in &work.claims {
        let age = match Timestamp::now().seconds_since(claim.since) {
            seconds @ ..120 => format!("{seconds} s"),
            seconds @ ..7200 => format!("{} min", seconds / 60),
            seconds => format!("{} h", seconds / 3600),
        };
        let outdated = if claim.outdated { "; the unit has changed since" } else { "" };
        let you = if Some(&claim.holder) == caller { " (you)" } else { "" };
        screen.line(format!("  {id} is held by {}{you}, for {age}{outdated}", claim.holder));
    }
    for other in &work.elsewhere {
        screen.line(format!("  {} {other}", other.unit));
    }
    if !work.failed.is_empty() {
        screen.styled(WARN, "  Failed: ").line(list(&work.failed));
    }
}

/// The open claims, as JSON.
pub fn claims(work: Option<&WorkFigures>) -> Value {
    let claims = work.iter().flat_map(|work| &work.claims).map(|(id, claim)| {
        let age = Timestamp::now().seconds_since(claim.since);
        json!({ "unit": id, "holder": claim.holder, "since": claim.since, "age_seconds": age })
    });
    claims.collect()
}

/// The units that other worktrees and branches have claimed or finished.
pub fn elsewhere(work: Option<&WorkFigures>) -> Value {
    let units = work.iter().flat_map(|work| &work.elsewhere).map(|other| {
        let Elsewhere { unit, place, holder, since, is_finished, .. } = other;
        json!({ "unit": unit, "place": place, "holder": holder, "since": since, "finished": is_finished })
    });
    units.collect()
}

/// What the winner of a claim needs to know.
pub struct Brief<'a> {
    outcome: &'a Outcome,
    /// Absent if a retried claim has ended meanwhile.
    unit: Option<&'a Unit>,
    text: String,
}

impl<'a> Brief<'a> {
    pub fn of(outcome: &'a Outcome, ledger: &Ledger, channel: Channel) -> Self {
        let Some((unit, holder)) = claimed_unit(outcome) else {
            return Self { outcome, unit: None, text: String::new() };
        };
        let status = &outcome.status;
        let HeldUnit { brief: mut text, next, .. } =
            match ledger.held_unit(status, &unit.id, holder, channel) {
                Ok(held) => held,
                // The claim is stored, so it does not fail for lack of a brief.
                Err(error) => {
                    ledger.warn(&error);
                    let text = format!("`{}` gives the brief.\n", status.name.command("next"));
                    return Self { outcome, unit: Some(unit), text };
                }
            };
        text += &format!("\n{}\n", Next::ADVICE_ON_NOTE);
        let titles = ["When it is finished: ", "If it cannot be:     "];
        for (title, command) in titles.iter().zip(next.command.iter().chain(&next.alternatives)) {
            text += &format!("{title}{}\n", status.name.command(command));
        }
        Self { outcome, unit: Some(unit), text }
    }

    pub fn json(&self) -> Value {
        json!({ "unit": self.unit.map(|unit| &unit.id), "brief": self.text, "task": self.unit })
    }

    pub fn text(&self, screen: &mut Screen) {
        for event in &self.outcome.events {
            screen.line(Story::of(event, &self.outcome.plan, &[]).headline);
        }
        screen.blank().text(&self.text);
    }
}

/// The unit that a write claimed, or that its first attempt claimed, and the claim's holder.
fn claimed_unit(outcome: &Outcome) -> Option<(&Unit, &Actor)> {
    let event = outcome.events.last().or(outcome.retried.as_ref())?;
    let unit = outcome.plan.unit(event.action()?.unit()?).ok()?;
    Some((unit, &event.entry.envelope()?.actor))
}
