//! The list of event types is kept by hand, so it is checked against the enum.

use planlog_workflow::Action;

#[test]
fn the_listed_types_are_exactly_those_that_can_be_read() {
    let error = serde_json::from_str::<Action>(r#"{"type": "?", "data": {}}"#).unwrap_err();
    let message = error.to_string();
    let (_, expected) = message.split_once("expected one of").unwrap();
    let known: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    assert_eq!(known, Action::TYPES);
}
