//! Finds the markers that git leaves in a file when a merge conflicts.

/// The line, counted from 1, on which the first unresolved git conflict begins.
pub fn conflict_line(text: &str) -> Option<usize> {
    let mut opened = None;
    let mut divided = false;
    for (index, line) in text.lines().enumerate() {
        if is_marker(line, "<<<<<<<") && !divided {
            opened = Some(index + 1);
        } else if is_divider(line) {
            divided = opened.is_some();
        } else if divided && is_marker(line, ">>>>>>>") {
            return opened;
        }
    }
    None
}

/// The whole file as each side of a merge has it: ours, and then theirs. It is `None` if the file has
/// no conflict, or if the markers are not in git's order.
pub fn conflict_sides(text: &str) -> Option<[String; 2]> {
    #[derive(Clone, Copy)]
    enum Part {
        Shared,
        Ours,
        Base,
        Theirs,
    }
    conflict_line(text)?;
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let (mut ours, mut theirs) = (mark.to_owned(), mark.to_owned());
    let mut part = Part::Shared;
    for line in text[mark.len()..].split_inclusive('\n') {
        let bare = line.trim_end();
        match part {
            Part::Shared if is_marker(bare, "<<<<<<<") => part = Part::Ours,
            Part::Ours if is_marker(bare, "|||||||") => part = Part::Base,
            Part::Ours | Part::Base if is_divider(bare) => part = Part::Theirs,
            Part::Theirs if is_marker(bare, ">>>>>>>") => part = Part::Shared,
            Part::Shared => {
                ours += line;
                theirs += line;
            }
            Part::Ours => ours += line,
            Part::Base => {}
            Part::Theirs => theirs += line,
        }
    }
    matches!(part, Part::Shared).then_some([ours, theirs])
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|label| label.is_empty() || label.starts_with(' '))
}

fn is_divider(line: &str) -> bool {
    line.trim_end() == "======="
}
