//! `report`: writes a pull request's description, or the HTML page, once or whenever a plan changes.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use clap::{Args, ValueEnum};
use planlog_ledger::workflow::{Code, count};
use planlog_ledger::{Described, Error, PlanStatus, Reported, Result, Target, is_markdown_name};
use serde_json::{Value, json};

use crate::arguments::At;
use crate::context::Context;
use crate::screen::Screen;
use crate::{output, views};

const POLL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);
/// How often a watched page's file is touched. An open page knows by that time that it is still live.
const HEARTBEAT: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Options {
    /// A new file, or an earlier report [default: Markdown on standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The page, or a pull request's description [default: markdown for a .md file, else html]
    #[arg(long)]
    format: Option<Format>,
    /// Describe the plans that changed since this git revision, and the files that have no plan
    #[arg(long, alias = "base", value_name = "REV", conflicts_with = "at")]
    since: Option<String>,
    /// Write the page again as events arrive; the open page follows
    #[arg(long, conflicts_with = "at")]
    pub watch: bool,
    #[command(flatten)]
    at: At,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Html,
    #[value(alias = "md")]
    Markdown,
}

impl Options {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self { out, format, since, watch, at } = self;
        let target = context.target(at);
        let refuse = |message, hint| Err(Error::new(Code::Usage, message, hint));
        let is_markdown = match format {
            Some(format) => format == Format::Markdown,
            None => out.as_deref().is_none_or(is_markdown_name),
        };
        if is_markdown {
            if watch {
                return refuse("`--watch` is for the HTML page", "Give `--out FILE.html`.");
            }
            return describe(context, &target, since.as_deref(), out.as_deref());
        }
        if since.is_some() {
            return refuse(
                "`--since` is for a pull request's description",
                "Give `--out FILE.md`.",
            );
        }
        match out {
            Some(out) => write_page(context, &target, &out, watch),
            None => refuse("the HTML page needs a file", "Give `--out FILE.html`."),
        }
    }
}

/// Writes a pull request's description to `out`, or else prints it.
fn describe(
    context: &mut Context,
    target: &Target,
    since: Option<&str>,
    out: Option<&Path>,
) -> Result<()> {
    let Described { plans, markdown } = context.ledger.describe(target, since, out)?;
    if let Some(out) = out {
        announce(context, out, &plans, markdown.len());
    } else {
        let json = || json!({ "markdown": markdown, "plans": plans_json(&plans) });
        context.show(json, |screen, _| screen.file(markdown.as_bytes()));
    }
    Ok(())
}

/// Writes the page to `out`. With `watch`, this returns only if the first attempt fails.
fn write_page(context: &mut Context, target: &Target, out: &Path, watch: bool) -> Result<()> {
    let reported = context.ledger.report(target, out, watch)?;
    announce(context, out, &reported.plans, reported.bytes);
    if watch {
        keep_up_to_date(context, target, out, reported);
    }
    Ok(())
}

fn keep_up_to_date(
    context: &mut Context,
    target: &Target,
    out: &Path,
    mut reported: Reported,
) -> ! {
    if !context.json {
        context.screen.line("Open it in a browser. It follows the plan until you press Ctrl-C.");
    }
    let mut last_failure = None;
    loop {
        let screen = std::mem::take(&mut context.screen);
        output::print(screen, context.json, &context.ledger.take_notices(), None);
        wait_for_change(context, out, &reported);
        match context.ledger.report(target, out, true) {
            Ok(newer) => {
                reported = newer;
                last_failure = None;
                announce(context, out, &reported.plans, reported.bytes);
                std::thread::sleep(POLL);
            }
            // A branch switch can take the plan away for a while. The last page stays meanwhile,
            // and the same failure is shown only once.
            Err(error) => {
                let failure = Some(error.to_string());
                if failure != last_failure {
                    output::print(Screen::default(), context.json, &[], Some(&error));
                    last_failure = failure;
                }
                std::thread::sleep(RETRY);
            }
        }
    }
}

/// Returns once the page is out of date, or must be written again since it cannot be touched.
fn wait_for_change(context: &Context, out: &Path, reported: &Reported) {
    let mut touched = Instant::now();
    while !context.ledger.is_stale(reported) {
        if touched.elapsed() > HEARTBEAT {
            if touch(out).is_err() {
                return;
            }
            touched = Instant::now();
        }
        std::thread::sleep(POLL);
    }
}

fn touch(file: &Path) -> io::Result<()> {
    File::options().write(true).open(file)?.set_modified(SystemTime::now())
}

fn plans_json(plans: &[PlanStatus]) -> Vec<Value> {
    plans.iter().map(views::status::fixed_keys).collect()
}

fn announce(context: &mut Context, out: &Path, plans: &[PlanStatus], bytes: usize) {
    let json =
        || json!({ "out": out.to_string_lossy(), "bytes": bytes, "plans": plans_json(plans) });
    let what = match plans {
        [only] => format!("{} after {}", only.name, count(only.summary.position.events, "event")),
        all => count(all.len(), "plan"),
    };
    context.show(json, |screen, _| screen.line(format!("{} shows {what}.", out.display())));
}
