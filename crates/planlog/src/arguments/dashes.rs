//! Values that start with a dash, such as a reason that is written as a Markdown list.
//!
//! clap can only take every word after an option as its value, or none that starts with a dash. The
//! first would record `--json` as the reason in `--reason --json`.

use std::ffi::OsString;

use clap::Command;

/// The `line` with `--option -value` written as `--option=-value`, wherever the option takes a value
/// and the word after it cannot be an option. `parser` must have been built.
pub fn attach_values(parser: &Command, line: &[OsString]) -> Vec<OsString> {
    let mut command = parser;
    let mut attached = Vec::new();
    let mut words = line.iter().cloned().peekable();
    while let Some(mut word) = words.next() {
        if word == "--" {
            attached.push(word);
            break;
        }
        if let Some(subcommand) = command.find_subcommand(&word) {
            command = subcommand;
        } else if takes_value(command, &word.to_string_lossy())
            && let Some(value) = words.next_if(|next| !is_option(command, &next.to_string_lossy()))
        {
            word.push("=");
            word.push(value);
        }
        attached.push(word);
    }
    attached.extend(words);
    attached
}

/// Whether `word` is a long option of `command` that takes exactly one value.
fn takes_value(command: &Command, word: &str) -> bool {
    let Some(name) = word.strip_prefix("--") else { return false };
    let option = command.get_arguments().find(|argument| argument.get_long() == Some(name));
    option.and_then(clap::Arg::get_num_args).is_some_and(|values| values.max_values() == 1)
}

/// Whether `word` may be meant as an option. Any word with two dashes may, since it could be a
/// misspelt one. A sentence never does.
fn is_option(command: &Command, word: &str) -> bool {
    let name = word.split_once('=').map_or(word, |(name, _)| name);
    if name.contains(char::is_whitespace) {
        return false;
    }
    let mut short_names = command.get_arguments().filter_map(clap::Arg::get_short);
    name.starts_with("--") || short_names.any(|short| name.starts_with(&format!("-{short}")))
}
