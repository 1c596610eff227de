//! `report`: writes the HTML report once, or again whenever a plan changes.

use std::path::Path;
use std::time::Duration;

use planlog_ledger::workflow::count;
use planlog_ledger::{Reported, Result, Target};
use serde_json::json;

use crate::context::Context;
use crate::screen::Screen;
use crate::{output, views};

const POLL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);

/// Writes the report to `out`. With `watch`, this returns only if the first attempt fails.
pub fn write(context: &mut Context, target: &Target, out: &Path, watch: bool) -> Result<()> {
    let reported = context.ledger.report(target, out, watch)?;
    announce(context, out, &reported);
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
        while !context.ledger.is_stale(&reported) {
            std::thread::sleep(POLL);
        }
        match context.ledger.report(target, out, true) {
            Ok(newer) => {
                reported = newer;
                last_failure = None;
                announce(context, out, &reported);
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

fn announce(context: &mut Context, out: &Path, Reported { plans, bytes, .. }: &Reported) {
    let json = || {
        let plans: Vec<_> = plans.iter().map(views::status::fixed_keys).collect();
        json!({ "out": out.to_string_lossy(), "bytes": bytes, "plans": plans })
    };
    let what = match &plans[..] {
        [only] => format!("{} after {}", only.name, count(only.summary.position.events, "event")),
        all => count(all.len(), "plan"),
    };
    context.show(json, |screen, _| screen.line(format!("{} shows {what}.", out.display())));
}
