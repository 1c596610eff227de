//! A triage chooses a plan's path, and the path chooses its stages.

use planlog_workflow::{Code, Command, Concern, Risk, State, TriagePath, TriageRequest};

use crate::harness::*;

fn request(steps: u32, risks: &[Risk]) -> TriageRequest {
    TriageRequest { steps, risks: risks.into(), path: None, reason: None, with: Vec::new() }
}

/// The stages at which a plan with this triage stops, from the first to the last.
fn visited(request: TriageRequest) -> Vec<String> {
    let mut branch = Branch::blueprint();
    branch.write("describe.md", "A change").write_spec(one_unit("a.rs"));
    branch.ok(Command::Triage(request));
    let mut visited = Vec::new();
    while branch.plan.state() != State::Complete {
        visited.push(branch.stage().to_owned());
        if matches!(branch.stage(), "challenge" | "edge_cases") {
            branch.ok(verdict(Vec::new()));
        }
        branch.ok(complete());
    }
    visited
}

#[test]
fn size_and_risk_choose_the_path() {
    let cases: [(u32, &[Risk], TriagePath); 6] = [
        (3, &[], TriagePath::Light),
        (3, &[Risk::Auth], TriagePath::Standard),
        (4, &[], TriagePath::Standard),
        (7, &[], TriagePath::Standard),
        (4, &[Risk::Auth], TriagePath::Full),
        (8, &[], TriagePath::Full),
    ];
    for (steps, risks, path) in cases {
        let mut branch = Branch::blueprint();
        branch.ok(Command::Triage(request(steps, risks)));
        assert_eq!(branch.plan.position.path(), Some(path), "{steps} steps, {risks:?}");
    }
}

#[test]
fn each_path_has_its_own_stages() {
    assert_eq!(visited(request(1, &[])), ["describe", "execute"]);
    assert_eq!(visited(request(5, &[])), ["describe", "specify", "execute"]);
    assert_eq!(
        visited(request(9, &[])).join(" "),
        "describe specify challenge edge_cases premortem review test execute"
    );
}

#[test]
fn a_triage_can_add_stages_by_key_or_number() {
    let with = strings(&["4.5", "debrief"]);
    assert_eq!(
        visited(TriageRequest { with, ..request(5, &[]) }),
        ["describe", "specify", "premortem", "execute", "debrief"]
    );
    let unknown = TriageRequest { with: strings(&["polish"]), ..request(5, &[]) };
    Branch::blueprint().refused(Command::Triage(unknown), Code::NotFound);
}

#[test]
fn another_path_than_the_recommended_needs_a_reason_and_is_audited() {
    let mut branch = Branch::blueprint();
    let light = |reason: &str| {
        let (path, reason) = (Some(TriagePath::Light), Some(reason.into()));
        Command::Triage(TriageRequest { path, reason, ..request(9, &[]) })
    };
    branch.refused(light("  "), Code::NotReady);
    branch.ok(light("Routine"));
    assert_eq!(branch.plan.position.path(), Some(TriagePath::Light));
    assert_eq!(branch.audit(Concern::Override), ["light instead of full: Routine"]);
}

#[test]
fn a_triage_needs_a_step_and_belongs_to_the_first_stage() {
    Branch::blueprint().refused(Command::Triage(request(0, &[])), Code::Invalid);
    Branch::at("challenge").refused(triage(2, Risk::Auth), Code::WrongStage);
}
