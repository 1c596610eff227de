//! A file with two kinds of content: one marked, generated region, and the author's text around it.

use planlog_format::is_conflict_marker;

use super::{findings, transcript};
use crate::LAYOUT;
use crate::text::whole_lines;

const BEGIN: &str = "<!-- planlog:begin";
const END: &str = "<!-- planlog:end -->";

/// A file, taken apart at its markers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    /// The author's bytes above the region, or all of them if there is no region.
    before: String,
    /// The author's bytes below the region.
    after: String,
    /// What stood between the markers, with LF line ends. It is absent if no region begins.
    pub region: Option<String>,
}

impl Parts {
    /// Takes a file apart. A conflict that git left is settled if the author's words are the same
    /// on both sides: our side is kept, with an empty region. Any other conflict stays in the text.
    pub fn of(text: &str) -> Self {
        if text.lines().any(|line| line.starts_with("<<<<<<<")) {
            let sides = ConflictSides::of(text);
            let ours = Self::split(&sides.ours);
            let theirs = Self::split(&sides.theirs);
            if ours.region.is_some() && ours.prose() == theirs.prose() {
                return Self { region: Some(String::new()), ..ours };
            }
        }
        Self::split(text)
    }

    /// In a file with no end marker, the region ends at the first line that planlog could not have
    /// written, so that the author's text below it is kept. Several regions count as one.
    fn split(text: &str) -> Self {
        let has_end_marker = whole_lines(text).any(|line| line.trim() == END);
        let mut parts = Self::default();
        let mut is_inside = false;
        for line in whole_lines(text) {
            let trimmed = line.trim_start_matches('\u{feff}').trim();
            if trimmed.starts_with(BEGIN) {
                parts.region.get_or_insert_default();
                is_inside = true;
                continue;
            }
            if trimmed == END {
                is_inside = false;
                continue;
            }
            if is_inside && !has_end_marker && !looks_generated(trimmed) {
                is_inside = false;
            }
            match &mut parts.region {
                None => parts.before.push_str(line),
                Some(region) if is_inside => {
                    region.push_str(line.trim_end_matches(['\r', '\n']));
                    region.push('\n');
                }
                Some(_) => parts.after.push_str(line),
            }
        }
        // The region then differs from any that planlog renders, so the marker is put back.
        if !has_end_marker && let Some(region) = &mut parts.region {
            region.push_str("(no end marker)");
        }
        parts
    }

    /// The author's words alone, for reading and comparing.
    pub fn prose(&self) -> String {
        let both = format!("{}\n\n{}", self.before.trim_end(), self.after.trim());
        both.trim_end().replace("\r\n", "\n").replace('\r', "\n")
    }

    /// The file as it is recorded: the author's text, with the markers only if some text is below them.
    pub fn authored(&self) -> String {
        if self.after.trim().is_empty() { self.before.clone() } else { self.around("") }
    }

    /// The file with `region` in place.
    pub fn around(&self, region: &str) -> String {
        let Self { before, after, .. } = self;
        let gap = self.gap_above_region();
        format!(
            "{before}{gap}{BEGIN} (generated, layout {LAYOUT}; write above or below it) -->\n\
             {region}{END}\n{after}"
        )
    }

    /// The line ends that leave a blank line above a new region. An old region stays where it is.
    fn gap_above_region(&self) -> &'static str {
        if self.before.is_empty() || self.region.is_some() {
            return "";
        }
        let Some(without_line_end) = self.before.strip_suffix('\n') else {
            return "\n\n";
        };
        let ends_with_blank_line = without_line_end.trim_end_matches('\r').ends_with('\n');
        if ends_with_blank_line { "" } else { "\n" }
    }
}

/// Whether planlog could have written this line in a region or at its end, whole or cut short.
fn looks_generated(line: &str) -> bool {
    transcript::looks_generated(line) || findings::looks_generated(line) || END.starts_with(line)
}

/// A text as each side of git's conflicts had it.
#[derive(Default)]
pub(super) struct ConflictSides {
    pub ours: String,
    pub theirs: String,
}

/// Where a line stands among git's conflict markers.
#[derive(Clone, Copy, PartialEq)]
enum ConflictPart {
    Outside,
    Ours,
    Base,
    Theirs,
}

impl ConflictSides {
    pub fn of(text: &str) -> Self {
        let mut sides = Self::default();
        let mut part = ConflictPart::Outside;
        for line in text.split_inclusive('\n') {
            // Outside a conflict, a line such as `=======` is the author's: it underlines a heading.
            let may_be_marker = part != ConflictPart::Outside || line.starts_with('<');
            if may_be_marker && is_conflict_marker(line.as_bytes()) {
                part = match line.as_bytes()[0] {
                    b'<' => ConflictPart::Ours,
                    b'|' => ConflictPart::Base,
                    b'=' => ConflictPart::Theirs,
                    _ => ConflictPart::Outside,
                };
                continue;
            }
            if matches!(part, ConflictPart::Outside | ConflictPart::Ours) {
                sides.ours.push_str(line);
            }
            if matches!(part, ConflictPart::Outside | ConflictPart::Theirs) {
                sides.theirs.push_str(line);
            }
        }
        sides
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_authors_bytes_survive_a_new_region() {
        let first = Parts::of("# Mine\r\nabove").around("old\n") + "below\r\n";
        let second = Parts::of(&first).around("new\n");
        assert_eq!(second, first.replace("old", "new"));
        assert!(
            second.starts_with("# Mine\r\nabove\n\n<!--") && second.ends_with("-->\nbelow\r\n")
        );
        assert_eq!(Parts::of(&Parts::of(&second).authored()).around("new\n"), second);
    }

    #[test]
    fn adding_a_region_does_not_change_the_prose() {
        let plain = Parts::of("Notes\n");
        assert_eq!(Parts::of(&plain.around("rows\n")).prose(), plain.prose());
    }

    #[test]
    fn a_conflict_over_the_region_alone_is_settled() {
        let side = |rows| Parts::of("Notes\n").around(rows);
        let both =
            format!("<<<<<<< a\n{}||||||| b\n=======\n{}>>>>>>> c\n", side("a\n"), side("b\n"));
        assert_eq!(Parts::of(&both).around("c\n"), side("c\n"));
        let disputed = both.replacen("Notes", "Other notes", 1);
        assert!(Parts::of(&disputed).prose().contains("<<<<<<< a"));
    }
}
