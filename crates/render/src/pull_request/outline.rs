//! One plan's part of a description, before its lists are cut to length.

use std::collections::HashSet;

use planlog_format::EventId;
use planlog_workflow::{Action, Delivered, Event, Plan, State, Unasked, Usage, count, list, quote};

use super::quoting::Quoter;
use super::{NAME_CHARS, Section, Subject, purpose};

/// The most characters of a paragraph that says what a plan is for.
const PURPOSE_CHARS: usize = 700;
/// The most characters of a reason, or of a text that a reviewer should read whole.
pub(super) const LONG_CHARS: usize = 260;
/// The most characters of a text that only needs to be recognised.
pub(super) const SHORT_CHARS: usize = 130;

/// The parts of one plan's description, in order.
pub(super) struct Outline {
    /// The title, what the plan is for, and where it stands.
    pub head: String,
    pub unasked: Section,
    pub sections: [Section; 5],
    /// The time and the cost.
    pub foot: String,
}

/// What the parts are written from.
pub(super) struct Source<'a> {
    pub name: &'a str,
    pub plan: &'a Plan,
    pub events: &'a [Event],
    pub delivered: Delivered<'a>,
    /// What agents did unasked, in the events that are new.
    pub unasked: Vec<Unasked>,
    pub quoter: Quoter<'a>,
    earlier_events: &'a HashSet<EventId>,
}

impl Outline {
    pub fn of(subject: &Subject, earlier_events: &HashSet<EventId>, quoter: Quoter) -> Self {
        let Subject { name, plan, events, introduction, spec } = subject;
        let mut unasked = Unasked::all(plan, events);
        unasked.retain(|unasked| !earlier_events.contains(&events[unasked.event].id()));
        let delivered = Delivered::of(plan, events);
        let source = Source { name, plan, events, delivered, unasked, quoter, earlier_events };
        let told = purpose::stated_in(introduction.as_deref(), spec.as_deref());
        let criteria = source.criteria(spec.as_deref());
        Self {
            head: source.head(told.as_deref()),
            unasked: source.unasked(),
            sections: [
                source.changes_to_tasks(),
                source.decisions(),
                source.findings(),
                source.work(),
                criteria,
            ],
            foot: source.effort(),
        }
    }
}

impl Source<'_> {
    /// Whether the event is part of the change that is described.
    pub fn is_new(&self, event: EventId) -> bool {
        !self.earlier_events.contains(&event)
    }

    pub fn new_events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(|event| self.is_new(event.id()))
    }

    /// A section with no lead. `command` is the words after `planlog` that show all of its items.
    pub fn section(&self, title: &str, items: Vec<String>, command: &str) -> Section {
        let command =
            self.quoter.code(&format!("planlog {command} -p {}", quote(self.name)), 2 * LONG_CHARS);
        Section { title: title.into(), lead: String::new(), items, room: 1, command }
    }

    /// `told` is what the plan's documents say that it is for.
    fn head(&self, told: Option<&str>) -> String {
        let summary = self.plan.summary();
        let stated = self.plan.position.summary.as_ref();
        let mut paragraphs = Vec::new();
        let title = match stated {
            Some(stated) if stated.chars().count() <= SHORT_CHARS => stated.as_str(),
            _ => self.name,
        };
        if let Some(about) = stated.or(summary.about.as_ref().filter(|_| told.is_none())) {
            paragraphs.push(about.as_str());
        }
        paragraphs.extend(told);
        paragraphs.retain(|paragraph| *paragraph != title);
        paragraphs.dedup();

        let mut out = format!("\n## {}\n", self.quoter.prose(title, SHORT_CHARS));
        for paragraph in paragraphs {
            out += &format!("\n{}\n", self.quoter.paragraph(paragraph, PURPOSE_CHARS));
        }
        out + &format!("\n{}\n", self.standing())
    }

    /// Which plan this is, and how far it has come.
    fn standing(&self) -> String {
        let position = &self.plan.position;
        let state = self.plan.state();
        let mut words = state.to_string();
        if position.is_task_list() && state == State::Active {
            words = "still open".into();
        } else if let Some(stage) = position.stage().filter(|_| !position.is_task_list()) {
            if state == State::Active {
                words = "still".into();
            }
            words += &format!(" at the stage {}", stage.def.key);
        }
        let mut kind = position.workflow.clone();
        if let Some(path) = position.path() {
            kind += &format!(", {path} path");
        }
        let mut line = format!(
            "The plan {} ({}) is **{}**",
            self.quoter.code(self.name, NAME_CHARS),
            self.quoter.prose(&kind, NAME_CHARS),
            self.quoter.prose(&words, NAME_CHARS)
        );
        let figures = [self.unit_figures(), self.criteria_figures(), self.finding_figures()];
        let figures = list(figures.into_iter().flatten());
        line += &if figures.is_empty() { ".".into() } else { format!(": {figures}.") };
        if state == State::Abandoned
            && let Some(reason) = self.reason_for_giving_up()
        {
            line += &format!(" *Why:* {}", self.quoter.sentence(reason, LONG_CHARS));
        }
        if self.events.iter().any(|event| !self.is_new(event.id())) {
            line += " It began before this change, and what it had settled by then is left out.";
        }
        line
    }

    fn reason_for_giving_up(&self) -> Option<&String> {
        self.delivered.actions().rev().find_map(|(_, action)| match action {
            Action::Abandoned { reason } => Some(reason),
            _ => None,
        })
    }

    /// The time from the first event to the last, and what the steps that planlog ran have used.
    /// A step that was undone has been paid for all the same.
    fn effort(&self) -> String {
        let times: Vec<_> =
            self.new_events().filter_map(|event| Some(event.entry.envelope()?.at)).collect();
        let Some((first, last)) = times.iter().min().zip(times.iter().max()) else {
            return String::new();
        };
        let mut dates = vec![first.date(), last.date()];
        dates.dedup();
        let mut out = format!(
            "\n**Time:** {} from the first event to the last ({}).",
            duration(last.seconds_since(*first)),
            dates.join(" to ")
        );
        let turns = self.new_events().filter_map(|event| event.action()?.turn());
        let used: Vec<&Usage> = turns.filter_map(|(_, turn)| turn.usage.as_ref()).collect();
        if !used.is_empty() {
            let millis = used.iter().fold(0, |sum: u64, usage| sum.saturating_add(usage.millis));
            let steps = count(used.len(), "step");
            out += &format!(" Workers ran {steps} in {}.", duration(millis / 1000));
        }
        let costs: Vec<_> = used.iter().filter_map(|usage| usage.cost_usd).collect();
        if !costs.is_empty() {
            out += &format!(
                " **Cost:** {:.2} USD, for the {} that reported one.",
                costs.iter().sum::<f64>(),
                count(costs.len(), "step")
            );
        }
        out + "\n"
    }
}

fn duration(seconds: u64) -> String {
    let minutes = seconds / 60;
    let hours = minutes / 60;
    match seconds {
        0..60 => format!("{seconds} s"),
        60..3600 => format!("{minutes} min"),
        3600..172_800 => format!("{hours} h {} min", minutes % 60),
        _ => format!("{} days", hours / 24),
    }
}
