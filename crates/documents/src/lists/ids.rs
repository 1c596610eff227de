//! Gives each task of a list an id of its own.

use std::collections::HashMap;

use crate::text::sha256;

/// How often each id has been given out.
#[derive(Default)]
pub struct TaskIds(HashMap<String, usize>);

impl TaskIds {
    /// The `written` id, or else one made from the task's `words`. A repeat of `2.1` is `2.1~2`.
    pub fn give(&mut self, written: Option<&str>, words: &str) -> String {
        let id = match written {
            Some(id) => id.into(),
            None => format!("t-{}", &sha256(words.to_lowercase())[..6]),
        };
        let count = self.0.entry(id.clone()).or_insert(0);
        *count += 1;
        if *count == 1 { id } else { format!("{id}~{count}") }
    }
}
