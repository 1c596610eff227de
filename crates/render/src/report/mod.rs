//! The report: one HTML file that holds plans as JSON, and the script that shows them.
//!
//! Everything that depends on replay is worked out here, as values that change at given events.
//! The script in `page/` looks those up and draws them; `page/data.d.ts` has its view of the JSON.

mod attention;
mod chronicle;
mod code;
mod criteria;
mod documents;
mod lanes;
mod line_history;
mod markup;
mod records;
mod status;
mod track;
mod work;

use std::borrow::Cow;
use std::collections::HashMap;

use planlog_format::{BlobHash, EventId, Timestamp};
use planlog_workflow::{Event, Observation, OtherWork, Plan, Severity, UnitStatus};
use serde::Serialize;

use self::attention::Attention;
use self::chronicle::Chronicle;
pub(crate) use self::lanes::Phase;
use self::lanes::{Lanes, Rail};
use self::status::Status;
use crate::text::for_terminal;

/// An overview has the chronicles of its most recently active plans, until they fill this.
const CHRONICLE_BYTES: usize = 3 << 20;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLES: [&str; 6] = [
    include_str!("page/base.css"),
    include_str!("page/summary.css"),
    include_str!("page/timeline.css"),
    include_str!("page/documents.css"),
    include_str!("page/work.css"),
    include_str!("page/media.css"),
];
const FOLLOWER: &str = include_str!("page/follow.js");
/// The scripts are joined into one module, in this order.
const MODULES: [&str; 18] = [
    include_str!("page/dom.js"),
    include_str!("page/view.js"),
    include_str!("page/place.js"),
    include_str!("page/events.js"),
    include_str!("page/units.js"),
    include_str!("page/records.js"),
    include_str!("page/summary.js"),
    include_str!("page/attention.js"),
    include_str!("page/overview.js"),
    include_str!("page/lanes.js"),
    include_str!("page/timeline.js"),
    include_str!("page/spec.js"),
    include_str!("page/changes.js"),
    include_str!("page/graph.js"),
    include_str!("page/work.js"),
    include_str!("page/code.js"),
    include_str!("page/views.js"),
    include_str!("page/main.js"),
];

/// A plan, and what only the ledger can tell about it.
pub struct Subject {
    /// The name of the plan's folder.
    pub name: String,
    /// The plan after all of `events`.
    pub plan: Plan,
    /// The plan's events, in the order in which they are numbered.
    pub events: Vec<Event>,
    /// The text of each version that may be shown.
    pub texts: HashMap<BlobHash, String>,
    /// What an audit of the plan found.
    pub observations: Vec<Observation>,
    /// Why the plan's chain of hashes does not verify. It is empty if the chain is sound.
    pub damage: Vec<String>,
    /// Other plans that were forked from this history, and after which event.
    pub forks: Vec<(EventId, String)>,
    /// The branch whose copy of the plan this is, if it is known.
    pub branch: Option<String>,
    /// What other branches have done with the units. Its places must hold no path.
    pub other_work: OtherWork,
    /// When the plan was read. Absent if it is shown at an earlier moment.
    pub read_at: Option<Timestamp>,
}

/// A report, to which plans are added one at a time.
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
    branch: Option<Cow<'a, str>>,
    /// When the plan was read, which tells how long a unit has been held. It is absent if none is
    /// held, so that the same plan gives the same page.
    read_at: Option<Timestamp>,
    /// Whether the plan is a list of tasks.
    is_list: bool,
    /// The titles of the lanes.
    lanes: Vec<String>,
    standing: Status,
    rail: Rail,
    /// How many findings are open, and then how many of the open findings are critical.
    open: usize,
    critical: usize,
    /// How many units the plan has, and then how many of them are done and have failed.
    units: usize,
    done: usize,
    failed: usize,
    damage: &'a [String],
    attention: Vec<Attention>,
    story: Option<Chronicle>,
}

impl Page {
    /// Whether these are the first bytes of a report.
    pub fn begins(bytes: &[u8]) -> bool {
        // The spaces between the lines do not count, since git may have changed the line ends.
        let mut rest = bytes;
        for line in TEMPLATE.lines().take(2) {
            match rest.trim_ascii_start().strip_prefix(line.trim().as_bytes()) {
                Some(after) => rest = after,
                None => return false,
            }
        }
        true
    }

    /// Whether the next plan will have its whole history shown, and not only a row.
    pub fn has_room(&self) -> bool {
        self.plans.iter().map(String::len).sum::<usize>() < CHRONICLE_BYTES
    }

    /// Adds a plan after those that the page has.
    #[expect(clippy::missing_panics_doc, reason = "an entry has nothing that JSON cannot hold")]
    pub fn add(&mut self, subject: &Subject) {
        let Subject { name, plan, observations, damage, other_work, .. } = subject;
        let summary = plan.summary();
        let position = &plan.position;
        let open = plan.findings.values().filter(|finding| finding.is_open());
        let has_room = self.has_room();
        let lanes = Lanes::of(subject);
        let units = plan.spec.units();
        let count = |status| units.iter().filter(|it| plan.unit_status(&it.id) == status).count();
        let is_any_held = count(UnitStatus::Claimed) > 0 || !other_work.units.is_empty();
        let entry = Entry {
            name,
            workflow: for_terminal(&position.workflow),
            updated: position.updated.to_second(),
            events: position.events,
            branch: subject.branch.as_deref().map(for_terminal),
            read_at: subject.read_at.filter(|_| is_any_held).map(Timestamp::to_second),
            is_list: position.is_task_list(),
            lanes: lanes.titles(plan),
            standing: Status::of(plan, &summary, &lanes),
            rail: lanes.rail(plan),
            open: summary.open.count,
            critical: open.filter(|finding| finding.severity == Severity::Critical).count(),
            units: units.len(),
            done: count(UnitStatus::Done),
            failed: count(UnitStatus::Failed),
            damage,
            attention: attention::groups(observations, has_room),
            story: if has_room { Some(Chronicle::of(subject, &lanes)) } else { None },
        };
        self.plans.push(serde_json::to_string(&entry).expect("a plan serialises"));
    }

    /// The whole file. A page that `follows` looks for newer versions of its own file.
    pub fn html(&self, follows: bool) -> String {
        // With no `<` in it, the data can neither end its element nor start another.
        let data = format!("[{}]", self.plans.join(",\n")).replace('<', r"\u003c");
        // No text in the data can hold the data's own hash, so that will do as the nonce.
        let version = BlobHash::of(data.as_bytes()).to_string();
        let script: String = MODULES.map(without_imports).concat();
        TEMPLATE
            .replace("{version}", &version)
            .replace("/* style */", &STYLES.concat())
            .replace("/* follower */", if follows { FOLLOWER } else { "" })
            .replace("/* script */", &script)
            .replacen("\"{data}\"", &data, 1)
    }
}

/// A script from the end of its last `import` on.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";").map_or(module, |(_, rest)| rest)
}
