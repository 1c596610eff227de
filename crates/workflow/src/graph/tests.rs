//! Tests of schedules, conflicts, paths and forecasts.

use crate::model::UnitAssignment;
use std::collections::BTreeSet;

use super::*;

/// Units written as `ID:DEP,DEP:FILE`.
fn parse(units: &str) -> Vec<Unit> {
    let unit = |text: &str| {
        let mut parts = text.split(':');
        let id = parts.next().unwrap().into();
        let mut items = || parts.next().unwrap_or("").split_terminator(',').map(String::from);
        Unit { id, deps: items().collect(), files: items().collect(), ..Unit::default() }
    };
    units.split_whitespace().map(unit).collect()
}

fn schedule(units: &str) -> Result<Schedule, GraphError> {
    Schedule::of(&parse(units))
}

#[test]
fn a_diamond_keeps_the_listed_order() {
    let diamond = schedule("W1 W2:W1 W10:W1 W4:W2,W10").unwrap();
    assert_eq!(diamond.batches, [vec!["W1"], vec!["W2", "W10"], vec!["W4"]]);
    assert_eq!(diamond.critical_path, ["W1", "W2", "W4"]);
    assert_eq!(diamond.width(), 2);
}

#[test]
fn errors_name_their_units() {
    let message = |units| schedule(units).unwrap_err().to_string();
    assert_eq!(message("A B:D C:B D:C E:D"), "the dependencies form a cycle: B, C, D");
    assert_eq!(message("A:A"), "the dependencies form a cycle: A");
    assert_eq!(message("A:Z"), "A depends on Z, which is not a work unit");
    assert_eq!(message("A A"), "two work units have the id A");
}

#[test]
fn units_conflict_unless_one_waits_for_the_other() {
    let found = |units| {
        let conflicts = schedule(units).unwrap().conflicts;
        conflicts.iter().map(|c| format!("{}:{}", c.file, c.units.join(","))).collect::<Vec<_>>()
    };
    assert_eq!(found("A::x,x B::./x D::y,y"), ["x:A,B"]);
    assert_eq!(found("A::x B C:B:x"), ["x:A,C"]);
    assert_eq!(found("A::src/ B C:B:src/a.rs D:A:src/b.rs"), ["src/:A,C"]);
    assert_eq!(found("A::**/a.rs B::src/*.rs C::src/*.md"), ["**/a.rs:A,B"]);
    assert!(found("A::x,s/ B:A C:B:x,s/*.rs,s/a.rs").is_empty());
}

#[test]
fn paths_overlap_if_one_file_fits_both() {
    for (a, b, expected) in [
        ("./src//a.rs", "src\\b\\..\\a.rs", true),
        ("src/", "src/deep/a.rs", true),
        ("src/", "src2/a.rs", false),
        ("src/*.rs", "src/deep/a.rs", false),
        ("src/**/*.rs", "src/a.rs", true),
        ("src/a*", "src/*b", true),
        ("src/*.rs", "src/*.md", false),
        ("**/test_*.py", "pkg/", true),
        ("a.{c,h}", "*.[hi]", true),
        ("a.{c,h}", "*.[!ch]", false),
        ("v[0-9].md", "v7.md", true),
        ("app/[id].tsx", "app/d.tsx", false),
        ("app/[id].tsx", "app/*.tsx", true),
        ("", "", false),
    ] {
        assert_eq!((overlaps(a, b), overlaps(b, a)), (expected, expected), "{a} {b}");
    }
    let unit = &parse("A::docs/,a.rs")[0];
    assert!(unit.owns("docs/x/y.md") && unit.owns("./a.rs") && !unit.owns("*.rs"));
}

/// The graph is large enough for the search to take several sweeps.
#[test]
fn conflicts_agree_with_a_search_of_all_pairs() {
    let mut seed = 7u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    let size = 900;
    let mut units: Vec<Unit> = Vec::new();
    // `waits[b][a]` says whether unit `b` waits for unit `a`, directly or not.
    let mut waits: Vec<Vec<bool>> = Vec::new();
    for index in 0..size {
        let deps: Vec<_> = (0..index.min(2)).map(|_| index - 1 - below(index.min(90))).collect();
        let reaches = |other| deps.iter().any(|&dep| dep == other || waits[dep][other]);
        waits.push((0..size).map(reaches).collect());
        let deps = deps.iter().map(usize::to_string).collect();
        let files = vec![format!("f{}", below(300))];
        units.push(Unit { id: index.to_string(), deps, files, ..Unit::default() });
    }
    let pairs = (0..size).flat_map(|b| (0..b).map(move |a| (a, b)));
    let clashes = pairs.filter(|&(a, b)| units[a].files == units[b].files && !waits[b][a]);
    let expected: BTreeSet<_> = clashes.map(|(a, _)| &units[a].files[0]).collect();
    let conflicts = Schedule::of(&units).unwrap().conflicts;
    assert_eq!(expected, conflicts.iter().map(|conflict| &conflict.file).collect());
}

#[test]
fn workers_follow_the_estimates() {
    let mut units = parse("A B C D:A,B,C");
    let even = Analysis::of(&units, &[], &[]).unwrap();
    assert_eq!((even.workers.best, even.workers.maximum, even.forecast), (3, 3, None));
    for (unit, minutes) in units.iter_mut().zip([40, 20, 20]) {
        unit.minutes = Some(minutes);
    }
    let Analysis { workers, forecast, .. } = Analysis::of(&units, &[], &[]).unwrap();
    assert_eq!((workers.best, workers.maximum), (2, 3));
    let Forecast { serial_minutes, minutes, speedup, assumed, .. } = forecast.unwrap();
    assert_eq!((serial_minutes, minutes, speedup, assumed), (95, 55, 1.73, 1));
}

#[test]
fn advice_follows_width_path_and_preference() {
    use Preference::{Auto, Simplicity, Speed};
    for (units, preference, advice) in [
        ("A B:A C:B D:C E:D F:E", Auto, Advice::None),
        ("A B:A", Speed, Advice::None),
        ("A B", Auto, Advice::Moderate),
        ("A Z B:A C:B D:C E:D", Auto, Advice::Moderate),
        ("A Z B:A C:B D:C E:D F:E", Auto, Advice::Strong),
        ("A B C", Auto, Advice::Strong),
        ("A B", Speed, Advice::Strong),
        ("A B C", Simplicity, Advice::None),
    ] {
        assert_eq!(schedule(units).unwrap().advice(preference), advice, "{units}");
    }
}

#[test]
fn a_task_owns_the_path_that_its_prompt_gives_for_one_of_its_files() {
    let task = |file: &str, prompt: &str| Unit {
        files: vec![file.into()],
        assignment: Some(Box::new(UnitAssignment {
            prompt: Some(prompt.into()),
            ..UnitAssignment::default()
        })),
        ..Unit::default()
    };
    for prompt in ["Edit `/home/al/app/skills/x/SKILL.md`.", "In **./skills/x/SKILL.md:40**, add"] {
        let task = task("SKILL.md", &format!("{prompt} Read docs/a.md first."));
        assert!(task.owns("skills/x/SKILL.md"), "{prompt}");
        assert!(!task.owns("skills/y/SKILL.md") && !task.owns("docs/a.md"), "{prompt}");
    }
    let absolute = task("/home/al/app/docs/a.md", "");
    assert!(absolute.owns("docs/a.md") && !absolute.owns("s/a.md"));
}
