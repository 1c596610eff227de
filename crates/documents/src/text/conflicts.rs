//! Finds the markers that git and jj leave in a file when a merge conflicts.

/// The line, counted from 1, on which the first unresolved conflict begins.
pub fn conflict_line(text: &str) -> Option<usize> {
    let mut opened = None;
    let mut divided = false;
    for (index, line) in text.lines().enumerate() {
        if is_marker(line, "<<<<<<<") && !divided {
            opened = Some(index + 1);
        } else if is_divider(line) || is_jj_divider(line) {
            divided = opened.is_some();
        } else if divided && is_marker(line, ">>>>>>>") {
            return opened;
        }
    }
    None
}

/// The whole file as each side of a merge has it: ours, and then theirs. It is `None` if the file has
/// no conflict, or if the markers are not git's usual ones, in git's order.
pub fn conflict_sides(text: &str) -> Option<[String; 2]> {
    #[derive(Clone, Copy)]
    enum Part {
        Shared,
        Ours,
        Base,
        Theirs,
    }
    conflict_line(text)?;
    if text.lines().any(|line| is_jj_divider(line) || line.starts_with("<<<<<<<<")) {
        return None;
    }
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

/// jj makes its markers longer if the text has lines that look like them.
fn is_marker(line: &str, marker: &str) -> bool {
    let label = line.trim_start_matches(&marker[..1]);
    line.starts_with(marker) && (label.is_empty() || label.starts_with(' '))
}

fn is_jj_divider(line: &str) -> bool {
    is_marker(line, "%%%%%%%") || is_marker(line, "+++++++")
}

fn is_divider(line: &str) -> bool {
    line.trim_end() == "======="
}
