//! Following `next` through a Blueprint plan.

use serde_json::Value;

use super::{Agent, follow};
use crate::harness::{Repo, is_sound};

/// Makes a change of one step.
struct Fixer;

impl Agent for Fixer {
    fn value(&mut self, placeholder: &str, _next: &Value) -> Option<String> {
        (placeholder == "N").then(|| "1".into())
    }
}

#[test]
fn a_small_fix_ends_complete() {
    let repo = Repo::new();
    repo.ok("new search --summary 'Mend a typo'");
    follow(&repo, &mut Fixer);
    assert_eq!(repo.ok("status -p search")["state"], "complete");
    is_sound(&repo);
}
