//! The text of `why` and `blame`.

use planlog_ledger::workflow::{clip, list};
use planlog_ledger::{BlameRow, Explanation, Link};

use crate::screen::{BOLD, DIM, Screen, WARN};

pub fn why(screen: &mut Screen, Explanation { subject, chain }: &Explanation) {
    screen.styled(BOLD, clip(subject, 200)).end();
    for Link { n, at, actor, user, what, details, because, sections, void, .. } in chain {
        let user = user.as_ref().map(|user| format!(" for {user}")).unwrap_or_default();
        let because = if because.is_empty() {
            String::new()
        } else {
            format!(", because of {}", list(because))
        };
        screen
            .blank()
            .styled(WARN, format!("Event {n}"))
            .styled(DIM, format!(", {} {actor}{user}{because}", at.to_second()));
        screen.line(if *void { " (no longer counts)" } else { "" });
        screen.text("  ").line(clip(what, 300));
        for detail in details {
            screen.text("    ").line(clip(detail, 300));
        }
        for section in sections {
            screen.line(format!("    Section {}: {section}", list(section.change)));
        }
    }
}

pub fn blame(screen: &mut Screen, rows: &[BlameRow]) {
    for BlameRow { section, revision, n, at, actor, prompted_by, findings, .. } in rows {
        screen
            .styled(BOLD, section)
            .styled(DIM, format!("  revision {revision}, event {n}, {} {actor}", at.date()))
            .end();
        let findings =
            if findings.is_empty() { String::new() } else { format!(" ({})", list(findings)) };
        screen.line(format!("  {}{findings}", clip(prompted_by, 300)));
    }
}
