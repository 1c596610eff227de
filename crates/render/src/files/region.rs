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
    before: String,
    after: String,
    /// What stood between the markers, with LF line ends.
    pub region: Option<String>,
}

impl Parts {
    /// A conflict that git left is settled if its two sides differ only inside the region.
    pub fn of(text: &str) -> Self {
        let whole = Self::split(text);
        if !text.lines().any(|line| line.starts_with("<<<<<<<")) {
            return whole;
        }
        let [ours, theirs] = sides(text).map(|side| Self::split(&side));
        let is_settled = ours.region.is_some() && ours.prose() == theirs.prose();
        if is_settled { Self { region: Some(String::new()), ..ours } } else { whole }
    }

    /// A region that is never closed ends where its lines stop looking generated. Several regions
    /// count as one.
    fn split(text: &str) -> Self {
        let (mut parts, mut inside) = (Self::default(), false);
        let is_closed = whole_lines(text).any(|line| line.trim() == END);
        for line in whole_lines(text) {
            let bare = line.trim_start_matches('\u{feff}').trim();
            inside &= is_closed
                || transcript::could_start(bare)
                || findings::could_start(bare)
                || END.starts_with(bare);
            match (&mut parts.region, inside) {
                _ if bare.starts_with(BEGIN) => {
                    parts.region.get_or_insert_default();
                    inside = true;
                }
                _ if bare == END => inside = false,
                (Some(region), true) => region.extend([line.trim_end_matches(['\r', '\n']), "\n"]),
                (Some(_), false) => parts.after.push_str(line),
                (None, _) => parts.before.push_str(line),
            }
        }
        if let Some(region) = parts.region.as_mut().filter(|_| !is_closed) {
            region.push_str("(no end marker)");
        }
        parts
    }

    /// The author's words alone, for reading and comparing.
    pub fn prose(&self) -> String {
        let both = format!("{}\n\n{}", self.before.trim_end(), self.after.trim());
        both.trim_end().replace("\r\n", "\n").replace('\r', "\n")
    }

    /// The file as it is recorded: the author's text, and the markers if any of it follows them.
    pub fn authored(&self) -> String {
        if self.after.trim().is_empty() { self.before.clone() } else { self.around("") }
    }

    /// The file with `region` in place.
    pub fn around(&self, region: &str) -> String {
        let Self { before, after, .. } = self;
        let gap = match before.strip_suffix('\n').map(|rest| rest.trim_end_matches('\r')) {
            _ if before.is_empty() || self.region.is_some() => "",
            Some(rest) if rest.ends_with('\n') => "",
            Some(_) => "\n",
            None => "\n\n",
        };
        format!(
            "{before}{gap}{BEGIN} (generated, layout {LAYOUT}; write above or below it) -->\n\
             {region}{END}\n{after}"
        )
    }
}

/// The text as each side of its conflicts had it.
pub fn sides(text: &str) -> [String; 2] {
    let (mut sides, mut marker) = ([String::new(), String::new()], b'>');
    for line in text.split_inclusive('\n') {
        let first = line.as_bytes()[0];
        match marker {
            _ if is_conflict_marker(line.as_bytes()) && (first == b'<' || marker != b'>') => {
                marker = first;
            }
            b'<' => sides[0].push_str(line),
            b'=' => sides[1].push_str(line),
            b'|' => {}
            _ => sides.iter_mut().for_each(|side| side.push_str(line)),
        }
    }
    sides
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
