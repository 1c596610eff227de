//! A pull request's description: plans in Markdown, short enough for a reviewer to read.
//!
//! Every text is shortened and every list has a limit. If the whole is still too long, it is
//! written again with lower limits, and then with fewer plans.

mod folders;
mod outline;
mod purpose;
mod quoting;
mod records;
mod work;

use std::collections::HashSet;

use planlog_format::{BlobHash, EventId};
use planlog_workflow::{ChangeAction, DocName, Event, Plan, count, list_some};

pub use self::folders::{FileRow, FileRows};
use self::outline::Outline;
use self::quoting::Quoter;

/// The most bytes of a description, and so the most characters however a site counts them.
const MAX_BYTES: usize = 60_000;
/// How many items a list may have, from the usual limit down to the last resort.
const LIST_LIMITS: [usize; 4] = [12, 6, 3, 1];
/// The most plans that are described. The others are only named.
const MAX_PLANS: usize = 16;
/// The most characters of a name or a path.
const NAME_CHARS: usize = 160;
/// How the first line starts. A hash of the rest follows, which shows whether someone has edited it.
const MARK: &str = "<!-- planlog report ";

/// A plan that is to be described.
pub struct Subject {
    /// The name of the plan's folder.
    pub name: String,
    /// The plan after all of `events`.
    pub plan: Plan,
    /// The plan's events, in replay order.
    pub events: Vec<Event>,
    /// The text of the plan's [first document](Self::first_document). Absent if it is private.
    pub introduction: Option<String>,
    /// The text of the spec. Absent if it is private, or has not been recorded.
    pub spec: Option<String>,
}

impl Subject {
    /// The document with which a plan begins, and in which its author may have said what it is for.
    pub fn first_document(plan: &Plan) -> Option<&DocName> {
        plan.position.stages.iter().find_map(|stage| stage.def.documents.first())
    }
}

/// The branch that a description is of.
#[derive(Default)]
pub struct Change {
    /// The events that the base already has. What they did is no part of the change.
    pub earlier_events: HashSet<EventId>,
    /// The changed files that no plan accounts for.
    pub unplanned: Vec<(String, ChangeAction)>,
}

/// All that goes into a description.
pub struct Description<'a> {
    /// The plans, the most important first.
    pub plans: &'a [Subject],
    /// It is the default value if no base was named.
    pub change: &'a Change,
    /// The absolute path of the checkout, which is taken out of every text.
    pub checkout: &'a str,
}

/// A part of a description: a list under a heading.
struct Section {
    title: String,
    /// A paragraph before the list. It may be empty.
    lead: String,
    /// Lines of Markdown, the most important first.
    items: Vec<String>,
    /// How many times the usual number of items the list may have.
    room: usize,
    /// The command that shows every item, as code.
    command: String,
}

impl Description<'_> {
    /// The whole file.
    pub fn markdown(&self) -> String {
        let quoter = Quoter { checkout: self.checkout };
        let outline = |subject| Outline::of(subject, &self.change.earlier_events, quoter);
        let mut outlines: Vec<_> = self.plans.iter().take(MAX_PLANS).map(outline).collect();
        loop {
            for limit in LIST_LIMITS {
                let body = self.body(&outlines, limit, quoter);
                let whole = format!("{}\n{body}", first_line(&body));
                if whole.len() <= MAX_BYTES {
                    return whole;
                }
            }
            // With no plan left, only a few names and paths remain, and those always fit.
            outlines.pop();
        }
    }

    /// Whether `text` starts as a description does.
    pub fn begins(text: &str) -> bool {
        text.starts_with(MARK)
    }

    /// Whether `text` is a description that nobody has edited. Its line ends do not count.
    pub fn is_unedited(text: &str) -> bool {
        text.split_once('\n').is_some_and(|(first, body)| first.trim_end() == first_line(body))
    }

    fn body(&self, outlines: &[Outline], limit: usize, quoter: Quoter) -> String {
        let mut out = String::new();
        if self.plans.is_empty() {
            out += "\nNo plan has changed on this branch.\n";
        }
        // The files that nobody planned go near the top: before several plans, or within a single one.
        let mut unplanned = self.unplanned(limit, quoter);
        if self.plans.len() != 1 || outlines.is_empty() {
            out += &std::mem::take(&mut unplanned);
        }
        for outline in outlines {
            out += &outline.head;
            out += &outline.unasked.markdown(limit);
            out += &std::mem::take(&mut unplanned);
            for section in &outline.sections {
                out += &section.markdown(limit);
            }
            out += &outline.foot;
        }
        let others = &self.plans[outlines.len()..];
        if !others.is_empty() {
            let names = others.iter().map(|subject| quoter.code(&subject.name, NAME_CHARS));
            out += &format!(
                "\n## Left out\n\nThere is no room for {}: {}. `planlog report -p NAME` describes one.\n",
                count(others.len(), "more plan"),
                list_some(names, limit)
            );
        }
        out
    }

    fn unplanned(&self, limit: usize, quoter: Quoter) -> String {
        let files = &self.change.unplanned;
        if files.is_empty() {
            return String::new();
        }
        let level = if self.plans.len() == 1 { "###" } else { "##" };
        let mut out = format!("\n{level} Changed files that no plan accounts for\n\n");
        let paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
        let FileRows { rows, left_out } = FileRows::of(&paths, 2 * limit);
        for row in rows {
            let what = match row.files[..] {
                [only] => past_tense(files[only].1).into(),
                _ => count(row.files.len(), "file"),
            };
            out += &format!("- {} ({what})\n", quoter.code(row.path, NAME_CHARS));
        }
        if left_out > 0 {
            out += &more(left_out, "`planlog audit --since BASE --json`");
        }
        out
    }
}

impl Section {
    /// It is empty if the section has nothing to say.
    fn markdown(&self, limit: usize) -> String {
        if self.lead.is_empty() && self.items.is_empty() {
            return String::new();
        }
        let mut out = format!("\n### {}\n", self.title);
        if !self.lead.is_empty() {
            out += &format!("\n{}\n", self.lead);
        }
        if !self.items.is_empty() {
            out.push('\n');
        }
        let shown = self.items.len().min(self.room * limit);
        for item in &self.items[..shown] {
            out += &format!("- {item}\n");
        }
        if shown < self.items.len() {
            out += &more(self.items.len() - shown, &self.command);
        }
        out
    }
}

/// What was done to a file, as one word.
pub fn past_tense(action: ChangeAction) -> &'static str {
    match action {
        ChangeAction::Create => "added",
        ChangeAction::Modify => "changed",
        ChangeAction::Delete => "deleted",
    }
}

/// The last item of a list that was cut short.
fn more(left_out: usize, command: &str) -> String {
    format!("- *{left_out} more left out; see* {command}\n")
}

fn first_line(body: &str) -> String {
    let lines: Vec<_> = body.trim_end().lines().collect();
    format!("{MARK}{} -->", BlobHash::of(lines.join("\n").as_bytes()).short())
}
