//! What `import` found in the plans of other tools.

use planlog_ledger::workflow::{State, count, list, list_some};
use planlog_ledger::{Followed, ImportOutcome, ImportReport, SharedFile};

use super::columns::{pad, widest};
use super::records;
use crate::screen::{BOLD, Screen, WARN};

/// Among more plans than these, only those with work left are listed.
const ALL_LISTED_UP_TO: usize = 20;
/// How many lines a list of things to look at has at most.
const SHOWN: usize = 10;
const SHOWN_OF_PAST: usize = 3;

struct Row<'r> {
    report: &'r ImportReport,
    plan: &'r Followed,
}

impl Row<'_> {
    fn name(&self) -> &str {
        self.report.status.name.as_str()
    }

    fn state(&self) -> State {
        self.report.status.summary.state
    }

    fn open_tasks(&self) -> usize {
        self.plan.tasks.unwrap_or(0) - self.plan.done
    }

    fn progress(&self) -> String {
        match self.plan.tasks {
            None => "no list yet".into(),
            Some(0) => "no tasks".into(),
            Some(tasks) => format!("{} of {tasks} done", self.plan.done),
        }
    }

    /// Whether two tasks that have the file in common are both still to be done.
    fn can_still_clash(&self, shared: &SharedFile) -> bool {
        shared.open.len() > 1 && !self.state().is_closed()
    }
}

pub fn text<'r>(
    screen: &mut Screen,
    reports: impl Iterator<Item = &'r ImportReport>,
    dry_run: bool,
) {
    let row = |report: &'r ImportReport| Some(Row { report, plan: report.followed.as_ref()? });
    let mut rows: Vec<_> = reports.filter_map(row).collect();
    rows.sort_by_key(|row| (row.state().is_closed(), row.state() == State::Archived));
    progress(screen, &rows);
    shared_files(screen, &rows);
    archived_with_open_tasks(screen, &rows);
    not_taken(screen, &rows);
    screen.blank();
    conclusion(screen, &rows, dry_run);
}

fn progress(screen: &mut Screen, rows: &[Row]) {
    let mut tools: Vec<_> = rows.iter().map(|row| row.plan.tool).collect();
    tools.sort_unstable();
    tools.dedup();
    let done: usize = rows.iter().map(|row| row.plan.done).sum();
    let tasks = count(rows.iter().filter_map(|row| row.plan.tasks).sum(), "task");
    let decisions =
        count(rows.iter().map(|row| row.report.status.summary.decisions).sum(), "decision");
    let plans = count(rows.len(), "plan");
    let title = format!("{plans} ({}): {done} of {tasks} done, {decisions}", list(tools));
    screen.styled(BOLD, title).end();

    let is_listed = |row: &&Row| rows.len() <= ALL_LISTED_UP_TO || !row.state().is_closed();
    let listed: Vec<_> = rows.iter().filter(is_listed).collect();
    let name_width = widest(listed.iter().map(|row| row.name()));
    let progress_width = widest(listed.iter().map(|row| row.progress()));
    for row in &listed {
        let (name, progress) = (pad(row.name(), name_width), pad(&row.progress(), progress_width));
        screen.line(format!("  {name}  {progress}  {}", row.state()));
    }
    if listed.len() < rows.len() {
        screen.line(format!(
            "  Closed, and not listed: {}.",
            count(rows.len() - listed.len(), "plan")
        ));
    }
}

/// Those that can still clash come first.
fn shared_files(screen: &mut Screen, rows: &[Row]) {
    let (mut open, mut past) = (Vec::new(), Vec::new());
    for row in rows {
        for shared in &row.plan.shared_files {
            let line =
                |tasks| format!("{}: {} share {}", row.name(), list_some(tasks, 6), shared.file);
            if row.can_still_clash(shared) {
                open.push(line(&shared.open));
            } else {
                past.push(line(&shared.tasks));
            }
        }
    }
    section(screen, "Open tasks that may run in parallel, but share a file", &open, SHOWN);
    section(
        screen,
        "Parallel tasks that shared a file, and can no longer clash",
        &past,
        SHOWN_OF_PAST,
    );
}

fn archived_with_open_tasks(screen: &mut Screen, rows: &[Row]) {
    let left = rows.iter().filter(|row| row.state() == State::Archived && row.open_tasks() > 0);
    let line = |row: &Row| format!("{}: {}", row.name(), count(row.open_tasks(), "open task"));
    section(screen, "Archived with open tasks", &left.map(line).collect::<Vec<_>>(), SHOWN);
}

/// The first line of each plan that was not taken, so that one plan's many do not hide another's.
fn not_taken(screen: &mut Screen, rows: &[Row]) {
    let mut problems = Vec::new();
    let mut lines = Vec::new();
    for row in rows {
        let name = row.name();
        problems.extend(row.plan.problem.iter().map(|problem| format!("{name}: {problem}")));
        if let [first, others @ ..] = &row.report.unread[..] {
            let mut line = format!("{name}/{}", records::unread_line(first));
            if !others.is_empty() {
                line += &format!(" (and {})", count(others.len(), "more line"));
            }
            lines.push(line);
        }
    }
    section(screen, "Lists whose tasks cannot be ordered", &problems, SHOWN);
    section(screen, "Not taken; `--json` lists all as `unread`", &lines, SHOWN);
}

fn section(screen: &mut Screen, title: &str, lines: &[String], limit: usize) {
    if lines.is_empty() {
        return;
    }
    screen.heading(title);
    for line in lines.iter().take(limit) {
        screen.styled(WARN, format!("  {line}")).end();
    }
    if lines.len() > limit {
        screen.line(format!("  And {} more, which `--json` lists.", lines.len() - limit));
    }
}

fn conclusion(screen: &mut Screen, rows: &[Row], dry_run: bool) {
    let number = |outcome| rows.iter().filter(|row| row.report.outcome == outcome).count();
    let (new, edited) = (number(ImportOutcome::Imported), number(ImportOutcome::Adopted));
    if new + edited == 0 {
        return screen.line("The ledger has all of this already.");
    }
    let mut sentences = Vec::new();
    if dry_run {
        sentences.push("Nothing was changed.".into());
    }
    if new > 0 {
        let verb = if dry_run { "Without `--dry-run`, planlog follows" } else { "Now following" };
        sentences.push(format!(
            "{verb} {} in place, with a .ledger/ in each folder.",
            count(new, "plan")
        ));
    }
    if edited > 0 {
        let verb = if dry_run { "It would record" } else { "Recorded" };
        sentences.push(format!("{verb} what has changed in {}.", count(edited, "followed plan")));
    }
    screen.styled(BOLD, sentences.join(" ")).end();
}
