//! Reads one line of a list: its box, its id, its tags and its words.

use super::label::MAX_LABEL_BYTES;
use super::{Checkbox, Task};
use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLine, numbered};
use crate::text::{Phrase, has_digit, offset_in, split_at_digit, split_while, starts_with_digit};

/// What may stand between an id and the words.
const SEPARATORS: [char; 6] = [' ', ':', '：', '-', '–', '—'];

/// A list item that begins with a box.
pub struct BoxItem<'a> {
    pub checkbox: Checkbox,
    pub is_optional: bool,
    /// The Markdown after the box.
    pub source: &'a str,
}

impl<'a> BoxItem<'a> {
    pub fn on(line: &SourceLine<'a>) -> Option<Self> {
        let item = match line.text.trim_start().strip_prefix(['-', '*']) {
            Some(tight) if tight.starts_with('[') => tight,
            _ if line.is_item() => line.item(),
            _ => return None,
        };
        let inside = item.strip_prefix('[')?;
        let mark = inside.chars().next()?;
        let after = inside[mark.len_utf8()..].strip_prefix(']')?;
        let source = after.strip_prefix("\\*").or_else(|| optional_star(after));
        let is_optional = source.is_some();
        let source = source.unwrap_or(after).trim();
        let is_link = !mark.is_whitespace() && after.starts_with(['(', '[']);
        // `- [P] tasks can run together` is a legend, and `- [1] Smith, 2020` a footnote.
        let is_mark = !mark.is_alphanumeric()
            || matches!(mark, 'x' | 'X')
            || (mark != 'P' && mark.is_alphabetic() && split_id(&plain(source)).is_some());
        let checkbox = Checkbox { offset: line.start + offset_in(line.written, inside), mark };
        (is_mark && !is_link && !source.is_empty()).then_some(Self {
            checkbox,
            is_optional,
            source,
        })
    }
}

/// The text after a star that follows a box and opens no emphasis.
fn optional_star(after_box: &str) -> Option<&str> {
    after_box.strip_prefix('*').filter(|rest| rest.starts_with(char::is_whitespace))
}

/// The number of an item in a numbered list.
pub fn item_number<'a>(line: &SourceLine<'a>) -> Option<&'a str> {
    let (number, _) = split_while(line.text.trim_start(), |c| c.is_ascii_digit());
    (line.is_item() && (1..=9).contains(&number.len())).then_some(number)
}

/// The level and the title of a heading. `#12 is fixed` is none.
pub fn heading(line: &SourceLine) -> Option<(usize, String)> {
    let title = line.text.trim_start().trim_start_matches('#');
    line.heading().filter(|(level, _)| *level > 1 || title.starts_with(char::is_whitespace))
}

/// The id and the title in a heading such as `## Step 2: Title`, given the `word` `step`.
pub fn numbered_heading(line: &SourceLine, word: &str) -> Option<(String, String)> {
    let (_, title) = line.heading()?;
    let (id, rest) = numbered(title.trim_start_matches(|c: char| !c.is_alphabetic()), word)?;
    Some((id, rest.trim_start_matches(['.', ')']).trim_start_matches(SEPARATORS).into()))
}

/// Whether a line has a box or a task's heading, however it is mistyped, quoted or tabled.
pub fn resembles_task(line: &SourceLine) -> bool {
    const BOXES: &[&str] = &["[ ]", "[x]", "[X]", "[]", "[  ]", "[ x]", "[x ]", "☐", "☑", "☒"];
    let opens_with_box = |text: &str| {
        let text = text.trim_start_matches(|c: char| {
            c.is_whitespace() || c.is_ascii_digit() || ">-–—*+#.)\\".contains(c)
        });
        BOXES.iter().any(|mark| text.strip_prefix(mark).is_some_and(|rest| !rest.starts_with('(')))
    };
    let text = line.text.trim_start();
    if text.starts_with('|') {
        return text.split('|').any(opens_with_box);
    }
    let title = text.trim_start_matches(|c: char| !c.is_alphabetic());
    let is_task_title = numbered(title, "task").is_some()
        || title.split_once(':').is_some_and(|(label, _)| {
            let label = Phrase::of(label);
            label.starts_with_any(&["task"]) && label.words().skip(1).all(|word| word.len() == 1)
        });
    opens_with_box(text) || BoxItem::on(line).is_some() || (text.starts_with('#') && is_task_title)
}

/// A task with the tags and the words in plain `text`, which has its id too unless that is known.
pub fn labelled(written_id: Option<String>, text: &str) -> Task {
    let mut task = Task { written_id, ..Task::default() };
    let mut rest = text.trim();
    loop {
        if task.written_id.is_none()
            && let Some((id, after)) = split_id(rest)
        {
            task.written_id = Some(id);
            rest = after;
        } else if let Some((tag, after)) = split_tag(rest) {
            task.is_parallel |= tag.eq_ignore_ascii_case("p");
            task.story = task.story.or(stories(tag).first().copied());
            rest = after;
        } else {
            break;
        }
    }
    if let Some(words) = rest.strip_suffix("(P)").or_else(|| rest.strip_suffix("[P]")) {
        task.is_parallel = true;
        rest = words.trim_end();
    }
    task.unit.description = rest.into();
    task
}

/// Divides `[P] words` or `(P) words` into the tag and the words.
fn split_tag(text: &str) -> Option<(&str, &str)> {
    let (tag, rest) = match text.strip_prefix("(P)") {
        Some(rest) => ("P", rest),
        None => text.strip_prefix('[')?.split_once(']')?,
    };
    // In `[id].tsx` the brackets are part of a name.
    let stands_alone = rest.starts_with([' ', '[']);
    (stands_alone && tag.len() <= MAX_LABEL_BYTES).then_some((tag, rest.trim_start()))
}

/// Divides `T012 words`, `2.1 words` or `Task 3: words` into the id and the words.
pub fn split_id(text: &str) -> Option<(String, &str)> {
    if let Some((id, rest)) = numbered(text, "task").or_else(|| numbered(text, "step")) {
        return Some((id, rest.trim_start_matches('.').trim_start_matches(SEPARATORS)));
    }
    let (word, rest) = split_while(text, |c| c.is_ascii_alphanumeric() || ".-_[]".contains(c));
    let id = word.trim_end_matches('.');
    let has_dash = [" — ", " – ", " - "].iter().any(|dash| rest.starts_with(dash));
    let is_set_off = id != word || has_dash || rest.starts_with([':', '：', ')', '、']);
    let id = id.strip_prefix('[').and_then(|id| id.strip_suffix(']')).unwrap_or(id);
    let words = rest.trim_start_matches([')', '、']).trim_start_matches(SEPARATORS);
    let ends_word = is_set_off || rest.is_empty() || rest.starts_with(char::is_whitespace);
    let fits = ends_word && id.len() <= MAX_LABEL_BYTES && !id.contains(['[', ']']);
    (fits && is_id(id, is_set_off, words)).then(|| (id.into(), words))
}

/// Whether a task's first word is its id. `3 retries`, `2FA` and `S3` are only words, unless
/// punctuation sets them off.
fn is_id(word: &str, is_set_off: bool, words: &str) -> bool {
    let (prefix, number) = split_at_digit(word);
    let is_capitals = |text: &str| text.chars().all(|c| c.is_ascii_uppercase() || c == '-');
    if prefix.is_empty() {
        let digits = number.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(number);
        let is_numeric = digits.split('.').all(starts_with_digit)
            && digits.chars().all(|c| c.is_ascii_digit() || c == '.');
        let is_count = !word.contains('.') && !words.starts_with(char::is_uppercase);
        return (is_numeric && (is_set_off || !is_count))
            || (starts_with_digit(word) && word.contains('.') && is_capitals_or_digits(word));
    }
    if let Some(name) = word.strip_prefix("T-") {
        return !name.is_empty() && is_capitals_or_digits(name);
    }
    has_digit(word)
        && is_capitals(prefix)
        && (is_set_off || matches!(prefix, "T" | "TASK-") || number.starts_with('0'))
}

fn is_capitals_or_digits(text: &str) -> bool {
    !text.contains(char::is_lowercase)
}

/// The numbers of the stories that `text` names, as `US2` or `User Story 2`.
pub fn stories(text: &str) -> Vec<u32> {
    let phrase = Phrase::of(text);
    let mut numbers = Vec::new();
    let mut follows_story = false;
    for word in phrase.words() {
        let number = if follows_story { Some(word) } else { word.strip_prefix("us") };
        numbers.extend(number.and_then(|number| number.parse::<u32>().ok()));
        follows_story = matches!(word, "story" | "stories");
    }
    numbers
}
