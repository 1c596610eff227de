//! Walks through a review's blocks, and collects its mentions.

use std::cell::OnceCell;

use planlog_workflow::{Byline, FindingReport, Resolution, Severity};

use super::account::{self, Doubt, FindingsReading, Rest};
use super::lead::Lead;
use super::merge::{Mention, Style};
use super::outline::{self, Outline};
use super::passage::{Passage, begins_passage, is_json, is_quoted, is_subject, states_severity};
use super::stance::Stance;
use super::tone::{self, Tone, Weight};
use super::topic::{self, Topic};
use super::{Genre, marks, remarks, severity, table};
use crate::markdown::{self, Block, Heading, Line, Marker, Prose};
use crate::text::Phrase;

pub fn read(text: &str, genre: Genre) -> FindingsReading {
    let blocks = markdown::parse(text);
    let mut reader = Reader {
        source: text,
        genre,
        outline: Outline::new(genre),
        mentions: Vec::new(),
        open: None,
        part: Part::default(),
        rest: Rest::default(),
        byline: Byline::default(),
    };
    for (index, block) in blocks.iter().enumerate() {
        let next = blocks.get(index + 1);
        match block {
            Block::Heading(heading) => reader.read_heading(heading, next),
            Block::Prose(prose) => reader.read_prose(prose, next),
            Block::Table(table) => reader.read_table(table),
            Block::Code(code) => reader.rest.prose += code,
        }
    }
    account::settle(text, genre, reader.mentions, reader.rest)
}

struct Reader<'a> {
    source: &'a str,
    genre: Genre,
    outline: Outline,
    mentions: Vec<Mention>,
    /// The mention that the lines now being read belong to.
    open: Option<OpenMention>,
    part: Part,
    rest: Rest,
    /// The latest date and author that the document has given.
    byline: Byline,
}

/// What has been read since the last heading or caption.
#[derive(Default)]
struct Part {
    /// The heading, if it may yet prove to be a finding.
    heading: Option<OpenMention>,
    /// How many lists the caption stands in.
    caption_depth: usize,
    /// The first paragraph, which is a finding unless it proves to introduce some.
    opening: Option<usize>,
    /// What the latest finding that is a paragraph takes in after itself.
    sequel: Sequel,
    has_text: bool,
    list_owner: ListOwner,
    /// The part has said that it has no findings.
    is_empty: bool,
}

/// What the next list belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
enum ListOwner {
    /// The open finding, or else the heading.
    #[default]
    Usual,
    /// A paragraph in bold that has stated a finding with no severity.
    Statement,
    /// A line has introduced the list, which may or may not belong to the paragraph before it.
    Unclear,
}

/// What belongs to a paragraph of a reply that states a finding, besides its fields.
#[derive(Clone, Copy, Default)]
enum Sequel {
    /// It is only a title, so the text below explains it.
    #[default]
    Everything,
    /// It has said its piece, and the next paragraph is about something else.
    Lists,
    /// It is one entry of a bare list, in which `F1:`, `2.` and `-` may all be used.
    Nothing,
}

#[derive(Clone, Copy)]
struct OpenMention {
    /// The position in [`Reader::mentions`].
    index: usize,
    reach: Reach,
}

/// How far the text that belongs to a mention extends.
#[derive(Clone, Copy)]
enum Reach {
    /// To the next heading of this level or a higher one.
    Heading(usize),
    /// To the next finding or heading, or less far in a reply.
    Paragraph,
    /// To the end of a list item of this depth.
    Item(usize),
}

impl Reader<'_> {
    fn read_heading(&mut self, heading: &Heading, next: Option<&Block>) {
        let mut lead = Lead::of_title(&Line::default(), &heading.text);
        let explanation = next.filter(|next| self.genre == Genre::Reply && explains(next, heading));
        if explanation.is_some() && !lead.is_rated() {
            lead.report.severity = severity::by_sign(&heading.text);
        }
        let only_rates = lead.only_rates(&heading.text);
        let has_id = lead.report.alias.is_some() && !only_rates;
        let is_loose_rating = severity::exactly(&heading.text) == Some(Severity::Low);
        if let Some(OpenMention { index, reach: Reach::Heading(level) }) = self.open
            && level < heading.level
        {
            let parent = &mut self.mentions[index];
            let is_part_of_parent = parent.is_certain
                && !has_id
                && (!only_rates || is_loose_rating)
                && (parent.has_id() || !lead.is_finding());
            if is_part_of_parent {
                return;
            }
            // A heading with findings below it and no id of its own only groups those findings.
            if !parent.has_id() {
                parent.is_certain = false;
                parent.doubt = Doubt::Ignore;
            }
        }
        if self.outline.encloses(heading.level) {
            self.demote_opening();
        }
        self.outline.leave(heading.level);
        self.open = None;
        self.part = Part::default();

        let title = Phrase::of_title(&heading.text);
        let topic = Topic::of(&heading.text);
        let is_rated_in_words = self.outline.severity_in_wording(&heading.text).is_some()
            && !lead.is_numbered
            && !self.outline.gives_severity();
        let rates_group =
            only_rates || ((topic == Topic::Rated || is_rated_in_words) && !lead.is_rated());
        if !rates_group && topic != Topic::Passed {
            self.rest.add_prose(&heading.text);
            if self.genre == Genre::Reply {
                let weight = tone::weigh(&heading.text, heading.span.start, self.source.len());
                self.note_stance(weight, heading.span.start, &lead);
            }
        }
        let is_rated_below = self.genre == Genre::Reply
            && matches!(next, Some(Block::Prose(prose)) if prose.lines.iter().any(states_severity));
        let is_document_title = heading.level == 1 && !is_rated_below;
        if has_id || !(rates_group || topic::names_findings(&title) || is_document_title) {
            let is_statement = lead.is_numbered || (topic == Topic::Unknown && !is_subject(&title));
            let above = self.outline.topic();
            // An uncertain mention still becomes a finding if a severity is stated below it.
            let is_certain = has_id || lead.is_finding() || (is_statement && above == Topic::Rated);
            let cannot_be_group = has_id || (is_certain && lead.is_numbered);
            let mut mention = self.mention(lead.report, Style::Heading, heading.span.start);
            mention.is_certain = is_certain;
            if is_statement && above == Topic::Findings {
                mention.doubt = Doubt::Keep;
            } else if let Some(Block::Prose(prose)) = explanation
                && above == Topic::Unknown
                && tone::weigh(&prose.text(), heading.span.start, self.source.len()).tone
                    != Tone::Harmless
            {
                mention.doubt = Doubt::LooseItem(Tone::Unknown);
                mention.explain(&prose.text());
            }
            self.open_mention(mention, Reach::Heading(heading.level));
            if !is_certain {
                self.part.heading = self.open;
            }
            if cannot_be_group {
                return;
            }
        }
        self.outline.enter(heading.level, &heading.text);
        if only_rates && let Some(counts) = remarks::tally(&heading.text) {
            self.part.is_empty = counts.iter().all(|&(_, count)| count == 0);
            self.rest.count(&counts);
        }
    }

    fn read_prose(&mut self, prose: &Prose, next: Option<&Block>) {
        let ends_item =
            |depth| prose.depth < depth || (prose.depth == depth && prose.marker.is_some());
        if let Some(OpenMention { index, reach: Reach::Item(depth) }) = self.open
            && ends_item(depth)
        {
            self.open = self.part.heading.filter(|_| !self.mentions[index].is_certain);
        }
        if self.part.caption_depth > 0 && ends_item(self.part.caption_depth) {
            self.outline.leave(outline::CAPTION_LEVEL);
            self.part = Part { has_text: true, ..Part::default() };
        }
        let mut marker = prose.marker;
        let is_wrapped = |line: &Line, below: &Line| {
            let has_caption = self.is_caption(line) || self.is_caption(below);
            !has_caption && !states_severity(line) && !begins_passage(below)
        };
        let passages: Vec<_> = prose.lines.chunk_by(is_wrapped).collect();
        for lines in passages {
            self.read_passage(&Passage {
                first_line: &lines[0],
                text: &markdown::join_lines(lines),
                marker: marker.take(),
                depth: prose.depth,
                is_ticked: prose.is_ticked,
                is_quoted: is_quoted(self.source, &lines[0]),
                precedes_code: matches!(next, Some(Block::Code(_))),
                review_length: self.source.len(),
                weighed: OnceCell::new(),
            });
        }
    }

    /// Takes a passage as a caption, a remark, a finding, or a part of the open finding.
    fn read_passage(&mut self, passage: &Passage) {
        let Passage { first_line, text, marker, depth, .. } = *passage;
        if is_json(text) {
            return self.rest.add_prose(text);
        }
        if self.read_caption(passage) || (depth > 0 && self.outline.is_in_legend()) {
            return;
        }
        if self.genre == Genre::Document
            && self.open_finding_reach().is_none()
            && remarks::read_byline(text, &mut self.byline)
        {
            return;
        }
        if self.is_top_item(passage) {
            self.demote_opening();
        }
        let mut lead = Lead::of_prose(first_line, text);
        lead.is_numbered |= marker == Some(Marker::Number);
        if self.genre == Genre::Reply && !lead.is_rated() && !self.outline.gives_severity() {
            lead.report.severity = passage.rating_in_opening();
        }
        if self.ends_open_paragraph(passage) {
            self.open = None;
        }
        if self.genre == Genre::Reply {
            self.note_stance(passage.weight(), first_line.start, &lead);
        }
        if self.read_remark(passage, &lead) {
            return;
        }

        let is_enclosed = self.open_finding_reach().is_some();
        let is_certain = self.is_certain_finding(passage, &lead);
        let is_first = !std::mem::replace(&mut self.part.has_text, true);
        let is_opening = is_first && depth == 0 && !is_enclosed && self.lists_findings(passage);
        let is_field = passage.is_field();
        if depth == 0 && !is_field {
            let states_finding = passage.is_titled() && self.outline.topic() == Topic::Findings;
            self.part.list_owner = if states_finding && !passage.introduces_list() {
                ListOwner::Statement
            } else if !is_certain && text.ends_with(':') {
                ListOwner::Unclear
            } else {
                ListOwner::Usual
            };
        }
        let is_listed = lead.is_numbered || self.is_top_item(passage);
        let stands_alone =
            passage.is_titled() || (is_listed && self.part.list_owner != ListOwner::Statement);
        let doubt = self.doubt(passage, &lead, stands_alone && !is_field);
        let is_bare = lead.report.alias.is_none() && !lead.is_rated() && !lead.is_numbered;

        let sequel = if !lead.is_rated() && !first_line.bold && self.outline.is_at_top() {
            Sequel::Nothing
        } else if passage.is_only_title() {
            Sequel::Everything
        } else {
            Sequel::Lists
        };

        let (style, reach) = match depth {
            0 => (Style::Paragraph, Reach::Paragraph),
            _ => (Style::Item, Reach::Item(depth)),
        };
        if passage.is_ticked || (self.genre == Genre::Reply && passage.says_fixed()) {
            lead.report.resolved.get_or_insert(Resolution::Fixed);
        }
        let mut mention = self.mention(lead.report, style, first_line.start);
        mention.is_certain = is_certain || is_opening;
        mention.doubt = doubt;
        if !mention.is_certain && !is_enclosed && self.outline.topic() != Topic::Passed {
            self.rest.add_prose(text);
        }
        if is_opening && is_bare && (!is_certain || is_subject(&Phrase::of(text))) {
            mention.doubt = if passage.introduces_list() { Doubt::Ignore } else { Doubt::Report };
            self.part.opening = Some(self.mentions.len());
        }
        if mention.is_certain || (!is_enclosed && stands_alone && !is_field) {
            if depth == 0 {
                self.part.sequel = sequel;
            }
            return self.open_mention(mention, reach);
        }
        if let Some(open) = self.open {
            self.mentions[open.index].read_body_line(text);
        }
        if doubt != Doubt::Ignore {
            self.mentions.push(mention);
        }
    }

    /// Whether a reply's passage is no part of the finding in the paragraph above it.
    fn ends_open_paragraph(&self, passage: &Passage) -> bool {
        let is_open = matches!(self.open_finding_reach(), Some(Reach::Paragraph));
        if self.genre != Genre::Reply || !is_open || passage.is_field() {
            return false;
        }
        if self.open.is_some_and(|open| !self.mentions[open.index].has_text()) {
            return false;
        }
        match self.part.sequel {
            Sequel::Everything => false,
            Sequel::Lists => passage.depth == 0,
            Sequel::Nothing => true,
        }
    }

    /// Notes what a reply's heading or passage says about going on with the work.
    fn note_stance(&mut self, weight: Weight, start: usize, lead: &Lead) {
        let Weight { stance, finds_nothing, .. } = weight;
        let is_in_finding = lead.is_rated()
            || self.outline.topic() == Topic::Rated
            || self.open_finding_reach().is_some();
        // What a rated finding asks for weighs as much as its rating says.
        if !(is_in_finding && stance == Stance::Asks) {
            self.rest.weigh(stance, start);
        }
        self.rest.finds_nothing |= !is_in_finding && finds_nothing;
    }

    /// Whether a line serves as a heading, by naming a severity or a topic and nothing else.
    fn is_caption(&self, line: &Line) -> bool {
        let text = line.text.as_str();
        let has_value = text.trim_end_matches(':').contains(':');
        let is_all_bold = line.bold && line.source.ends_with(['*', '_']);
        if has_value || text.len() > 80 || (text.ends_with('.') && !is_all_bold) {
            return false;
        }
        let stands_out = line.bold || text.ends_with(':') || !text.contains(char::is_lowercase);
        if !stands_out {
            return !text.starts_with(char::is_lowercase) && severity::only_rates(text);
        }
        if severity::only_rates(text) {
            return true;
        }
        let is_plain_title = !text.contains(". ") && !begins_passage(line);
        let is_rated_in_words = is_plain_title && self.outline.severity_in_wording(text).is_some();
        match Topic::of(text) {
            // In bold, this may be a finding with its rating.
            Topic::Rated => {
                self.genre == Genre::Reply
                    && text.ends_with(':')
                    && !line.bold
                    && !text.contains(". ")
            }
            Topic::Unknown => is_rated_in_words && (text.ends_with(':') || is_all_bold),
            _ => true,
        }
    }

    /// Begins a new part if the passage is a line such as `**Blockers:**` or `What passed:`.
    fn read_caption(&mut self, passage: &Passage) -> bool {
        let Passage { first_line, text, depth, .. } = *passage;
        let enclosing = self.open_finding_reach();
        let is_in_rated_part = self.outline.topic() == Topic::Rated;
        let is_caption = text == first_line.text
            && self.is_caption(first_line)
            && match enclosing {
                None => depth == 0 || (passage.marker.is_some() && !is_in_rated_part),
                Some(Reach::Paragraph) => depth == 0 && !remarks::is_detail(text),
                Some(Reach::Heading(_)) => {
                    depth == 0 && Phrase::of(text).is_any(&["blockers", "must fix"])
                }
                Some(Reach::Item(_)) => false,
            };
        if is_caption {
            self.open = None;
            self.part = Part { caption_depth: depth, ..Part::default() };
            self.outline.enter(outline::CAPTION_LEVEL, text);
            if let Some(counts) = remarks::tally(text) {
                self.rest.count(&counts);
            }
        } else if depth == 0
            && enclosing.is_none()
            && ((text.ends_with(':') && self.part.has_text)
                || (first_line.bold && !is_in_rated_part))
        {
            self.outline.leave(outline::CAPTION_LEVEL);
        }
        is_caption
    }

    /// Takes a passage as a tally, a "none" or a check that passed, if it is one.
    fn read_remark(&mut self, passage: &Passage, lead: &Lead) -> bool {
        let text = passage.text;
        if let Some(counts) = remarks::tally(text).filter(|_| !marks::opens_with_field(text)) {
            self.rest.count(&counts);
            return true;
        }
        if self.open_finding_reach().is_some() && !lead.is_rated() {
            return false;
        }
        let is_none = lead.report.alias.is_none()
            && !marks::opens_with_field(text)
            && !lead.report.text.is_empty()
            && remarks::says_nothing_found(&lead.report.text);
        if is_none {
            self.rest.absent.extend(lead.report.severity.or(self.outline.defaults().severity));
            if !lead.is_rated()
                && (remarks::names_faults(text) || self.outline.topic() == Topic::Findings)
            {
                self.rest.weigh(Stance::Approves, passage.first_line.start);
            }
            self.part.is_empty |= !lead.is_rated();
            self.part.has_text = true;
            if remarks::makes_exception(text) {
                let style = Style::Paragraph;
                let mut mention =
                    self.mention(FindingReport::default(), style, passage.first_line.start);
                mention.doubt = Doubt::Report;
                self.mentions.push(mention);
            }
            return true;
        }
        let is_checked = remarks::has_passed(text) || passage.is_ticked;
        let is_praise = remarks::is_praise(text) || passage.topic() == Topic::Passed;
        let has_passed =
            self.genre == Genre::Reply && (is_praise || (passage.marker.is_some() && is_checked));
        has_passed && !lead.is_rated() && !remarks::makes_exception(text)
    }

    /// Whether a passage is a finding of its own. Inside another finding that takes more evidence.
    fn is_certain_finding(&self, passage: &Passage, lead: &Lead) -> bool {
        let enclosing = self.open_finding_reach();
        let is_item = passage.marker.is_some();
        if lead.report.alias.is_some() {
            return match enclosing {
                Some(Reach::Heading(_)) => lead.is_rated(),
                Some(Reach::Item(_)) => lead.is_rated() || !is_item,
                Some(Reach::Paragraph) | None => {
                    lead.is_rated() || self.outline.topic() != Topic::Passed
                }
            };
        }
        // A line that says only `Finding 2` has its text below it.
        if lead.report.text.is_empty() && lead.is_finding() {
            return self.genre == Genre::Reply && passage.depth == 0;
        }
        if marks::opens_with_field(passage.text) {
            // With no finding above it, `Severity: high – the key leaks` is one by itself.
            return self.is_stray_field(passage)
                && lead.is_rated()
                && !states_severity(passage.first_line);
        }
        if remarks::only_refers(&lead.report.text) {
            return false;
        }
        let is_listed = self.lists_findings(passage);
        let is_in_named_finding = self.open.is_some_and(|open| self.mentions[open.index].has_id());
        match enclosing {
            None if is_item => lead.is_finding() || (self.is_top_item(passage) && is_listed),
            Some(Reach::Paragraph) if is_item => {
                self.is_top_item(passage) && lead.is_rated() && !remarks::is_detail(passage.text)
            }
            Some(Reach::Paragraph) if is_in_named_finding && remarks::is_detail(passage.text) => {
                false
            }
            None | Some(Reach::Paragraph) => {
                let line = passage.first_line;
                lead.is_rated()
                    || (line.bold && lead.has_finding_tag && !marks::is_labelled(line))
                    || (is_listed
                        && passage.depth == 0
                        && (passage.is_titled() || lead.is_numbered))
            }
            _ => false,
        }
    }

    /// Whether a reply's passage is a field that only a finding has, with no finding to belong to.
    fn is_stray_field(&self, passage: &Passage) -> bool {
        let label = markdown::split_label(passage.text).map(|(label, _)| label);
        self.genre == Genre::Reply
            && self.open.is_none()
            && label.is_some_and(|label| label.is_any(&["severity", "description"]))
    }

    /// What becomes of a passage that does not prove to be a finding.
    fn doubt(&self, passage: &Passage, lead: &Lead, stands_alone: bool) -> Doubt {
        let text = passage.text;
        if self.is_stray_field(passage) {
            return Doubt::Report;
        }
        if passage.is_field()
            || remarks::is_about_review(text)
            || remarks::only_refers(&lead.report.text)
        {
            return Doubt::Ignore;
        }
        if lead.is_rated() {
            return Doubt::Report;
        }
        if self.genre == Genre::Reply && passage.only_shows_code() {
            return Doubt::Ignore;
        }
        if self.genre == Genre::Reply && matches!(self.open_finding_reach(), Some(Reach::Paragraph))
        {
            let is_loose_item =
                self.part.list_owner == ListOwner::Unclear && self.is_top_item(passage);
            if is_loose_item || severity::opens(text) {
                return Doubt::Report;
            }
        }
        let follows_opening = self.open.is_some_and(|open| Some(open.index) == self.part.opening);
        let is_in_item = passage.depth > 0
            && (!self.is_top_item(passage) || self.part.list_owner == ListOwner::Statement);
        // An item such as `Security` only groups the items in it.
        let is_grouped = self.open.is_some_and(|open| {
            matches!(open.reach, Reach::Item(_)) && self.mentions[open.index].only_names_subject()
        });
        if is_in_item && is_grouped && self.genre == Genre::Reply {
            return Doubt::Report;
        }
        if is_in_item || (self.open_finding_reach().is_some() && !follows_opening) {
            return Doubt::Ignore;
        }
        let is_reply = self.genre == Genre::Reply;
        let is_item = passage.depth > 0;
        match self.outline.topic() {
            Topic::Passed | Topic::Frame => Doubt::Ignore,
            _ if !is_item && passage.topic() == Topic::Frame => Doubt::Ignore,
            _ if !is_item && passage.introduces_list() && !(is_reply && lead.is_numbered) => {
                Doubt::Ignore
            }
            Topic::Rated if is_item || !passage.is_verdict() => Doubt::Report,
            Topic::Findings if stands_alone && (is_reply || is_item) && !self.part.is_empty => {
                Doubt::Keep
            }
            Topic::Findings if is_reply || stands_alone => Doubt::Report,
            Topic::Advice if is_reply && is_item => Doubt::Report,
            Topic::Unknown if is_reply && is_item && self.outline.is_at_top() => {
                Doubt::LooseItem(passage.weight().tone)
            }
            Topic::Unknown if stands_alone && is_item && self.part.is_empty => Doubt::Report,
            Topic::Unknown if is_item && (is_reply || self.outline.follows_rated_part()) => {
                Doubt::Keep
            }
            Topic::Unknown if is_item => Doubt::Report,
            Topic::Unknown if is_reply && passage.is_verdict() => Doubt::Ignore,
            Topic::Unknown if is_reply && passage.is_quoted => Doubt::Report,
            Topic::Unknown if is_reply && stands_alone => match passage.weight().tone {
                Tone::Harmless if !lead.is_numbered => Doubt::Report,
                tone => Doubt::LooseItem(tone),
            },
            Topic::Unknown
                if is_reply && self.part.heading.is_some() && !self.outline.is_at_top() =>
            {
                Doubt::Report
            }
            Topic::Unknown if is_reply => Doubt::LooseParagraph(passage.weight().tone),
            _ => Doubt::Ignore,
        }
    }

    /// Whether a passage stands where a heading has announced findings of some severity.
    fn lists_findings(&self, passage: &Passage) -> bool {
        let text = passage.text;
        self.outline.topic() == Topic::Rated
            && !self.part.is_empty
            && !marks::opens_with_field(text)
            && !remarks::is_about_review(text)
            && !passage.is_verdict()
            && (passage.depth > 0 || !(remarks::is_detail(text) || remarks::may_deny_faults(text)))
    }

    /// Whether a passage is an item of the list that stands directly below the heading or caption.
    fn is_top_item(&self, passage: &Passage) -> bool {
        passage.marker.is_some() && passage.depth == self.part.caption_depth + 1
    }

    /// Notes that findings follow the part's first paragraph, which therefore only introduces them.
    fn demote_opening(&mut self) {
        let Some(index) = self.part.opening.take() else { return };
        self.mentions[index].is_certain = false;
        if self.open.is_some_and(|open| open.index == index) {
            self.open = None;
        }
    }

    fn read_table(&mut self, table: &markdown::Table) {
        let explains_ratings =
            table.columns().iter().any(|it| it.is_any(&["meaning", "definition"]));
        if explains_ratings || self.outline.is_in_legend() {
            return;
        }
        if let Some(counts) = table::tally(table) {
            return self.rest.count(&counts);
        }
        let mut row_mentions = table::read(table, &self.outline, self.genre);
        let has_findings = row_mentions.iter().any(|row| row.is_certain);
        if has_findings {
            self.demote_opening();
        } else if self.outline.topic() != Topic::Passed {
            for row in &table.rows {
                self.rest.add_prose(&row.cells.join(" | "));
            }
        }
        // A heading with a table of findings below it and no id of its own only groups them.
        if let Some(OpenMention { index, reach: Reach::Heading(_) }) = self.open
            && has_findings
            && !self.mentions[index].has_id()
        {
            self.mentions[index].is_certain = false;
            self.mentions[index].doubt = Doubt::Ignore;
        }
        let lists_fields = table.header.cells.len() == 2
            && !row_mentions.iter().any(|row| row.is_certain || row.has_id());
        if lists_fields && let Some(open) = self.open {
            for row in &table.rows {
                let field = format!("{}: {}", row.text(0), row.text(1));
                self.mentions[open.index].read_body_line(&field);
            }
        } else if !matches!(self.open_finding_reach(), Some(Reach::Heading(_))) {
            self.open = None;
        }
        if self.open_finding_reach().is_some() {
            row_mentions.retain(|row| row.is_certain || row.has_id());
        }
        self.part.has_text = true;
        for row in &mut row_mentions {
            row.sign(&self.byline);
        }
        self.mentions.extend(row_mentions);
    }

    /// A mention at the present place, which is not yet known to be a finding.
    fn mention(&self, report: FindingReport, style: Style, start: usize) -> Mention {
        let mut mention = Mention::new(report, style, start, &self.outline);
        mention.sign(&self.byline);
        mention.heading = self.part.heading.map(|heading| heading.index);
        mention
    }

    fn open_mention(&mut self, mention: Mention, reach: Reach) {
        self.open = Some(OpenMention { index: self.mentions.len(), reach });
        self.mentions.push(mention);
    }

    /// The reach of the open mention, if that mention is known to be a finding.
    fn open_finding_reach(&self) -> Option<Reach> {
        let open = self.open?;
        self.mentions[open.index].is_certain.then_some(open.reach)
    }
}

/// Whether the `next` block explains what a heading states, so that the heading is no part's title.
fn explains(next: &Block, heading: &Heading) -> bool {
    const OF_A_PART: &[&str] =
        &["what", "how", "why", "things", "the thing", "notes", "on", "about"];
    let is_plain_text = match next {
        Block::Prose(prose) => {
            let is_plain = |line: &Line| !line.bold && !begins_passage(line);
            prose.depth == 0 && prose.lines.first().is_some_and(is_plain)
        }
        Block::Code(_) => true,
        Block::Heading(_) | Block::Table(_) => false,
    };
    let title = heading.text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let words = Phrase::of_title(title);
    is_plain_text
        && !is_subject(&words)
        && !words.starts_with_any(OF_A_PART)
        && !words.contains_any(&["review", "feedback"])
        && Topic::of(title) == Topic::Unknown
        && severity::by_wording(title).is_none()
}
