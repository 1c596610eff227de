//! The text of `diff`.

use anstyle::{AnsiColor, Style};
use planlog_ledger::workflow::{Difference, clip};
use planlog_ledger::{Comparison, Contrast};

use crate::screen::{BOLD, GOOD, PLAIN, Screen, WARN};

const REMOVED: Style = AnsiColor::Red.on_default();

pub fn text(screen: &mut Screen, comparison: &Comparison, with_lines: bool) {
    let Comparison { plan, stages, findings, decisions, units, sections, spec_diff } = comparison;
    let groups = [
        ("Plan", plan),
        ("Stages", stages),
        ("Findings", findings),
        ("Decisions", decisions),
        ("Work units", units),
    ];
    for (title, contrasts) in groups.into_iter().filter(|(_, contrasts)| !contrasts.is_empty()) {
        screen.styled(BOLD, title).end();
        for Contrast { name, change, before, after } in contrasts {
            let sides: Vec<_> = before.iter().chain(after).map(|side| clip(side, 120)).collect();
            mark(screen, *change).line(format!("{name}: {}", sides.join(" → ")));
        }
    }
    if !sections.is_empty() {
        screen.styled(BOLD, "Spec sections").end();
        for section in sections {
            mark(screen, section.change.unwrap_or(Difference::Modified)).line(section);
        }
    }
    if with_lines {
        for line in spec_diff.lines() {
            let style = match line.chars().next() {
                Some('+') => GOOD,
                Some('-') => REMOVED,
                _ => PLAIN,
            };
            screen.styled(style, line).end();
        }
    }
    if screen.is_empty() {
        screen.line("No differences.");
    }
}

fn mark(screen: &mut Screen, change: Difference) -> &mut Screen {
    match change {
        Difference::Added => screen.styled(GOOD, "  + "),
        Difference::Modified => screen.styled(WARN, "  ~ "),
        Difference::Removed => screen.styled(REMOVED, "  - "),
    }
}
