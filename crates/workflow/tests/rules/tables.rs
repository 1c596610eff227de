//! Defining a workflow from a built-in table, or from a team's own in `planlog.toml`.

use std::collections::BTreeMap;

use planlog_workflow::{BUILT_IN, Code, Purpose, Refusal, Rosters, Workflow, Writes, list};

/// Defines the workflow `name`, given the TOML of the tables in `planlog.toml`.
fn define(name: &str, tables: &str) -> Result<Workflow, Refusal> {
    Workflow::define(name, &toml::from_str(tables).unwrap(), &Rosters::default())
}

/// What is wrong with a team's table that has these stages.
#[track_caller]
fn flaw(stages: &[&str]) -> String {
    let rows = list(stages.iter().map(|stage| format!("{{ {stage} }}")));
    let refusal = define("own", &format!("own.stages = [{rows}]")).unwrap_err();
    assert_eq!(refusal.code, Code::Invalid);
    refusal.message.strip_prefix("planlog.toml, workflow own: ").unwrap().into()
}

#[test]
fn every_built_in_table_is_valid() {
    let mut sizes = Vec::new();
    for built_in in BUILT_IN {
        let workflow = define(built_in.name, "").unwrap();
        assert_eq!(workflow.root.as_str(), built_in.folder);
        assert_eq!(Workflow::built_in(built_in.name).as_ref(), Some(&workflow));
        sizes.push(format!("{} {}", workflow.name, workflow.stages.len()));
    }
    assert_eq!(
        list(&sizes[..7]),
        "blueprint 10, checklist 3, delegation 7, design 7, brainstorm 8, dual-plan 5, phases 1"
    );
}

#[test]
fn a_teams_table_gets_defaults_and_the_default_workflows_folder() {
    let tables = "blueprint.folder = 'docs/plans'
        own.stages = [
            { key = 'first_draft', documents = ['a.md'] },
            { key = 'go', purpose = 'execute' },
        ]";
    let workflow = define("own", tables).unwrap();
    assert_eq!((workflow.root.as_str(), workflow.budget), ("docs/plans", 3));

    let [draft, go] = &workflow.stages[..] else { panic!("not two stages") };
    assert_eq!((&*draft.number, &*draft.title), ("1", "First draft"));
    assert_eq!((draft.purpose, draft.writes), (Purpose::Write, Writes::Folder));
    assert!(draft.needs_document && !draft.skippable);
    assert_eq!((&*go.number, go.writes), ("2", Writes::Anything));
}

#[test]
fn each_flaw_in_a_stage_is_named() {
    let notes = "key = 'a', documents = ['a.md']";
    let execute = "key = 'a', purpose = 'execute'";
    let too_many = format!("key = 'b', pool = [{}]", list((0..65).map(|n| format!("'n{n}'"))));
    let cases: [(&[&str], &str); 15] = [
        (&["key = 'b', roles = ['x y']"], "names `x y`; a name has letters, digits, `-` and `_`"),
        (&["key = 'B'", "key = 'b'"], "has the key of an earlier one"),
        (&[&too_many], "has over 64 names"),
        (
            &["key = 'b', writes = 'nothing', documents = ['b.md']"],
            "writes nothing, so it can have no documents",
        ),
        (&[execute, "key = 'b', purpose = 'execute'"], "has the purpose of an earlier one"),
        (&["key = 'b', purpose = 'specify'"], "needs a document for its work units"),
        (
            &[execute, "key = 'b', purpose = 'specify', documents = ['b.md']"],
            "must come before the stage that executes",
        ),
        (&["key = 'b', purpose = 'team'"], "needs two documents: the meta-plan and its re-run"),
        (&["key = 'b', purpose = 'consult'"], "needs a team stage before it"),
        (&["key = 'b', purpose = 'reviewers'"], "needs a specify stage before it"),
        (&["key = 'b', purpose = 'approve'"], "needs a stage with documents before it"),
        (&[notes, "key = 'b', purpose = 'panel'"], "needs at least one mandatory reviewer"),
        (&["key = 'b', purpose = 'describe'"], "has a purpose that is blueprint's alone"),
        (&["key = 'b', purpose = 'debate'"], "has a purpose that is dual-plan's alone"),
        (&["key = 'b', number = '7'"], "cannot set number, paths or needs_document"),
    ];
    for (stages, problem) in cases {
        assert_eq!(flaw(stages), format!("the stage b {problem}"));
    }
    assert_eq!(flaw(&["key = 'a b'"]), "the stage a b has a space in its key");
}

#[test]
fn a_table_has_one_to_thirty_two_stages() {
    assert_eq!(flaw(&[]), "it needs 1 to 32 stages");
    assert_eq!(flaw(&["key = 'a'"; 33]), "it needs 1 to 32 stages");
}

#[test]
fn only_the_folder_of_a_built_in_workflow_can_be_set() {
    let moved = define("design", "design.folder = 'docs/specs'").unwrap();
    let root = "docs/specs".parse().unwrap();
    assert_eq!(moved, Workflow { root, ..Workflow::built_in("design").unwrap() });

    let others = [
        "regressions = 1",
        "advisory = true",
        "confidence = false",
        "reader = 'spec'",
        "stages = [{ key = 'a' }]",
    ];
    for setting in others {
        let refusal = define("design", &format!("design.{setting}")).unwrap_err();
        assert!(refusal.message.ends_with("only its `folder` can be set"), "{refusal}");
    }
}

#[test]
fn an_unknown_name_is_answered_with_the_list_of_workflows() {
    let refusal = define("other", "audit.stages = []\ndesign.folder = 'specs'").unwrap_err();
    assert_eq!(refusal.code, Code::NotFound);
    assert_eq!(
        refusal.hint,
        "The workflows are blueprint, audit, brainstorm, checklist, delegation, design, dual-plan, phases."
    );
}

#[test]
fn a_teams_rosters_replace_the_built_in_names() {
    let rosters = "team = ['ann']
        mandatory_reviewers = ['bob']
        optional_reviewers = ['bob', 'cy']
        sign_off = ['Head of Design']";
    let rosters = toml::from_str(rosters).unwrap();
    let delegation = Workflow::define("delegation", &BTreeMap::new(), &rosters).unwrap();
    assert_eq!(delegation.find("team").unwrap().pool, ["ann"]);
    assert_eq!(delegation.find("reviewers").unwrap().roles, ["bob"]);
    assert_eq!(delegation.find("reviewers").unwrap().pool, ["cy"]);

    let design = Workflow::define("design", &BTreeMap::new(), &rosters).unwrap();
    assert_eq!(design.find("sign_off").unwrap().roles, ["Head of Design"]);
    assert!(design.find("approval").unwrap().roles.is_empty());
}
