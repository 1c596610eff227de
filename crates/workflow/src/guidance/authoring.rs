//! The stages that a table leaves to the plan's author: work that ends in a note, and stages with
//! several documents.

use super::complete_command;
use crate::model::{DocName, Purpose};
use crate::registry;
use crate::seam::{Due, Next};
use crate::state::{Position, Stage, Summary};

/// Asks for the work of a stage that has no document. Its note is all that is kept of that work.
pub(super) fn work_without_document(position: &Position, stage: &Stage) -> Next {
    let def = &stage.def;
    let task = def.task.clone().unwrap_or_else(|| format!("Do the work of {}.", def.key));
    let instruction =
        format!("{task} Sum up the result in the note, since later stages see nothing else of it.");
    Next::new(Due::Work, instruction, format!("{} --note TEXT", complete_command(position)))
}

/// Leads through a stage's documents one at a time, so that the stage is completed only with the
/// last. `usual` is what would be due if the stage had no document but its first.
pub(super) fn each_document_in_turn(summary: &Summary, stage: &Stage, usual: Next) -> Next {
    let def = &stage.def;
    let is_authors_turn =
        usual.due == Due::Complete || usual.steps.iter().any(|step| step.by_author);
    if def.purpose != Purpose::Write || def.documents.len() < 2 || !is_authors_turn {
        return usual;
    }
    // After going back, the work is to revise what is there, and one step covers all of it.
    if stage.pass.cause.is_some() {
        return usual;
    }
    let complete = complete_command(&summary.position);
    let missing: Vec<_> =
        def.documents.iter().filter(|name| !summary.documents.contains(name)).collect();
    let Some(&name) = missing.first() else {
        return Next::new(Due::Complete, format!("The work of {} is recorded.", def.key), complete);
    };
    let command = if missing.len() > 1 { "save" } else { complete };
    if usual.output.as_ref() == Some(name) {
        Next { command: Some(command.into()), ..usual }
    } else {
        further_document(name, command)
    }
}

fn further_document(name: &DocName, command: &str) -> Next {
    let task = registry::task_for(name).map_or_else(|| format!("Write {name} too."), String::from);
    Next {
        output: Some(name.clone()),
        template: registry::form_of(name),
        ..Next::new(Due::Write, task, command)
    }
}

impl Position {
    /// Each finished stage that has no document, with the note in which its author kept the result.
    pub fn notes_of_work(&self) -> impl Iterator<Item = (&Stage, &str)> {
        let is_plain_work = |stage: &&Stage| {
            stage.def.purpose == Purpose::Write
                && stage.def.documents.is_empty()
                && stage.status.is_done()
        };
        let stages = self.stages.iter().filter(is_plain_work);
        stages.filter_map(|stage| Some((stage, stage.note.as_deref()?)))
    }
}
