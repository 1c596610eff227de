//! Works out the phase of a task from the headings above it.

use super::entry::Entry;
use super::item;
use super::label::{Label, Style};
use super::words::SHARED_PHASES;
use crate::text::Phrase;

/// The tasks under one main heading.
#[derive(Clone, Default)]
pub struct Phase {
    /// The noun and the number in a heading such as `Phase 3`.
    pub name: Option<(String, String)>,
    /// The user stories that the phase is for.
    pub stories: Vec<u32>,
    /// The tasks that have no parent.
    pub tasks: Vec<usize>,
    /// The offset of the heading.
    pub start: usize,
    /// The phase serves every story.
    pub is_shared: bool,
}

impl Phase {
    /// The phase that a heading with this plain `title` would open.
    pub fn titled(title: &str, start: usize) -> Self {
        let name = Label::split(title).and_then(|(label, _)| match label.style {
            Style::Noun(noun) => Some((noun, label.id)),
            _ => None,
        });
        let words = Phrase::of(title);
        let mut words =
            words.words().skip_while(|w| *w == "phase" || w.starts_with(char::is_numeric));
        let is_shared = words.next().is_some_and(|word| SHARED_PHASES.contains(&word));
        let stories = if is_shared { Vec::new() } else { item::stories(title) };
        Self { name, stories, tasks: Vec::new(), start, is_shared }
    }

    pub fn is_numbered(&self) -> bool {
        self.name.as_ref().is_some_and(|(noun, _)| noun == "phase")
    }

    /// A phase whose heading names no story is for one if all of its tasks have that story's tag.
    pub fn add_tagged_story(&mut self, entries: &[Entry]) {
        let story_of = |index: &usize| entries[*index].task.story;
        let first = story_of(&self.tasks[0]);
        let is_untold = self.stories.is_empty() && !self.is_shared;
        if is_untold && self.tasks.iter().all(|index| story_of(index) == first) {
            self.stories.extend(first);
        }
    }
}
