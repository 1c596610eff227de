//! `report`, once or for as long as it is left to watch.

use std::path::Path;
use std::time::Duration;

use planlog_ledger::workflow::count;
use planlog_ledger::{Reported, Result, Target};
use serde_json::json;

use crate::context::Context;
use crate::views;

const POLL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);

pub fn write(context: &mut Context, target: &Target, out: &Path, watch: bool) -> Result<()> {
    let mut reported = context.ledger.report(target, out, watch)?;
    announce(context, out, &reported)?;
    if !watch {
        return Ok(());
    }
    if !context.json {
        context.screen.line("Open it in a browser. It follows the plan until you press Ctrl-C.");
    }
    let mut failure = None;
    loop {
        let (screen, notices) =
            (std::mem::take(&mut context.screen), context.ledger.take_notices());
        crate::finish(screen, context.json, &notices, None);
        while !context.ledger.is_stale(&reported) {
            std::thread::sleep(POLL);
        }
        match context.ledger.report(target, out, watch) {
            Ok(newer) => {
                (reported, failure) = (newer, None);
                announce(context, out, &reported)?;
                std::thread::sleep(POLL);
            }
            // A branch switch can take the plan away for a while. The last page stays meanwhile.
            Err(error) => {
                if failure.replace(error.to_string()) != Some(error.to_string()) {
                    crate::finish(Default::default(), context.json, &[], Some(error));
                }
                std::thread::sleep(RETRY);
            }
        }
    }
}

fn announce(
    context: &mut Context,
    out: &Path,
    Reported { plans, bytes, .. }: &Reported,
) -> Result<()> {
    let json = || {
        let plans: Vec<_> = plans.iter().map(views::status::fixed_keys).collect();
        json!({ "out": out.to_string_lossy(), "bytes": bytes, "plans": plans })
    };
    let what = match &plans[..] {
        [only] => format!("{} after {}", only.name, count(only.summary.position.events, "event")),
        all => count(all.len(), "plan"),
    };
    context.show(json, |screen, _| screen.line(format!("{} shows {what}.", out.display())))
}
