//! The report: one HTML file that holds plans as JSON, and the script that shows them.
//!
//! Everything that depends on replay is worked out here, as values that change at given events.
//! The script in `page/` looks those up and draws them; `page/data.d.ts` has its view of the JSON.

mod attention;
mod chronicle;
mod documents;
mod line_history;
mod markup;
mod records;
mod standing;
mod track;
mod work;

use std::borrow::Cow;
use std::collections::HashMap;

use planlog_format::{BlobHash, EventId, Timestamp};
use planlog_workflow::{Event, Observation, Plan, Severity};
use serde::Serialize;

use self::attention::Attention;
use self::chronicle::Chronicle;
use self::standing::{Rail, Standing};
use crate::text::for_terminal;

/// An overview tells the stories of its most recently active plans, until they fill this.
const STORY_BYTES: usize = 3 << 20;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const FOLLOWER: &str = include_str!("page/follow.js");
/// They become one module, in this order.
const MODULES: [&str; 9] = [
    include_str!("page/dom.js"),
    include_str!("page/view.js"),
    include_str!("page/events.js"),
    include_str!("page/summary.js"),
    include_str!("page/timeline.js"),
    include_str!("page/documents.js"),
    include_str!("page/records.js"),
    include_str!("page/graph.js"),
    include_str!("page/main.js"),
];

/// A plan, and what only the ledger can tell about it.
pub struct Subject {
    pub name: String,
    pub plan: Plan,
    pub events: Vec<Event>,
    /// The text of each version that may be shown.
    pub texts: HashMap<BlobHash, String>,
    pub observations: Vec<Observation>,
    /// Why its chain does not verify.
    pub damage: Vec<String>,
    /// Other plans that were forked from this history, and after which event.
    pub forks: Vec<(EventId, String)>,
}

#[derive(Default)]
pub struct Page {
    /// The JSON of each plan.
    plans: Vec<String>,
}

/// A row of the overview.
#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    workflow: Cow<'a, str>,
    updated: Timestamp,
    events: usize,
    lanes: Vec<Cow<'a, str>>,
    standing: Standing,
    rail: Rail,
    open: usize,
    critical: usize,
    damage: &'a [String],
    attention: Vec<Attention>,
    story: Option<Chronicle>,
}

impl Page {
    /// Whether these are the first bytes of a report.
    pub fn begins(bytes: &[u8]) -> bool {
        TEMPLATE
            .split_inclusive('\n')
            .take(2)
            .try_fold(bytes, |rest, line| {
                rest.trim_ascii_start().strip_prefix(line.trim().as_bytes())
            })
            .is_some()
    }

    /// Whether the next plan will have its story told, and not only a row.
    pub fn has_room(&self) -> bool {
        self.plans.iter().map(String::len).sum::<usize>() < STORY_BYTES
    }

    pub fn add(&mut self, subject: &Subject) {
        let Subject { name, plan, observations, damage, .. } = subject;
        let (summary, position) = (plan.summary(), &plan.position);
        let open = plan.findings.values().filter(|finding| finding.is_open());
        let entry = Entry {
            name,
            workflow: for_terminal(&position.workflow),
            updated: position.updated.to_second(),
            events: position.events,
            lanes: position.stages.iter().map(|stage| for_terminal(&stage.def.title)).collect(),
            standing: Standing::of(&summary),
            rail: standing::rail(position),
            open: summary.open.count,
            critical: open.filter(|finding| finding.severity == Severity::Critical).count(),
            damage,
            attention: attention::groups(observations, self.has_room()),
            story: self.has_room().then(|| Chronicle::of(subject)),
        };
        self.plans.push(serde_json::to_string(&entry).expect("a plan serialises"));
    }

    /// A page that `follows` looks for newer versions of its own file.
    pub fn html(&self, follows: bool) -> String {
        // With no `<` in it, the data can neither end its element nor start another.
        let data = format!("[{}]", self.plans.join(",\n")).replace('<', r"\u003c");
        // No text in the data can hold the data's own hash, so that will do as the nonce.
        let version = BlobHash::of(data.as_bytes()).to_string();
        let script: String = MODULES.map(without_imports).concat();
        TEMPLATE
            .replace("{version}", &version)
            .replace("/* style */", STYLE)
            .replace("/* follower */", if follows { FOLLOWER } else { "" })
            .replace("/* script */", &script)
            .replacen("\"{data}\"", &data, 1)
    }
}

fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";").map_or(module, |(_, rest)| rest)
}
