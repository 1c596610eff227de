//! Maintains planlog's block of rules in a `.gitignore`. Every other line is its author's, and stays.

use planlog_render::{FileTable, LAYOUTS};
use planlog_store::{AfterPowerCut, Folder, TEMPORARY};
use planlog_workflow::Flow;

use super::content::without_carriage_returns;
use super::overrides;
use crate::error::Result;

pub(crate) const GITIGNORE: &str = ".gitignore";
const BEGIN: &str = "# planlog:begin";
const END: &str = "# planlog:end";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A folder's `.gitignore`, with its author's lines told apart from planlog's.
pub(crate) struct IgnoreFile {
    /// The whole file, without any byte order mark. Absent if there is no file.
    bytes: Option<Vec<u8>>,
    /// Every line that planlog did not write.
    authored: Vec<u8>,
    /// Whether the file has the line that begins planlog's block.
    pub has_block: bool,
    /// Whether planlog created the file, or would have to. A file that a person created is never
    /// deleted: even an empty one tells other programs to hide nothing.
    is_created_by_planlog: bool,
}

impl IgnoreFile {
    /// Reads the `.gitignore` directly in `folder`. The file need not exist.
    pub fn read(folder: &Folder) -> Result<Self> {
        let Some(mut bytes) = folder.read_document(GITIGNORE)? else {
            return Ok(Self {
                bytes: None,
                authored: Vec::new(),
                has_block: false,
                is_created_by_planlog: true,
            });
        };
        // Git passes over the mark too.
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Self::parse(bytes))
    }

    fn parse(bytes: Vec<u8>) -> Self {
        let own_rules = every_own_rule();
        let mut authored = Vec::new();
        let mut has_block = false;
        let mut is_in_block = false;
        for line in lines(&bytes) {
            if line.starts_with(BEGIN.as_bytes()) {
                has_block = true;
                is_in_block = true;
            } else if line.starts_with(END.as_bytes()) {
                is_in_block = false;
            } else if !is_in_block || !is_planlogs(line, &own_rules) {
                // A rule that someone typed between the markers is kept too. Without it, git would
                // track a file that they meant to be private.
                authored.extend(line);
            }
        }
        let is_cut_short = is_in_block;
        let is_created_by_planlog = is_cut_short || ignores_itself(&bytes);
        Self { bytes: Some(bytes), authored, has_block, is_created_by_planlog }
    }

    /// Makes `rules` the content of planlog's block. With no rules the block is taken out, and a
    /// file that planlog created for the block alone is deleted.
    pub fn set_rules(&self, folder: &Folder, rules: &[String]) -> Result<()> {
        if self.has_rules(rules) {
            return Ok(());
        }
        match self.with_rules(rules) {
            Some(bytes) => folder.replace(GITIGNORE, &bytes, AfterPowerCut::OldOrNew)?,
            None => folder.remove(GITIGNORE)?,
        }
        Ok(())
    }

    /// Whether the file is as [`Self::set_rules`] would leave it, apart from line ends, which git
    /// may have changed.
    pub fn has_rules(&self, rules: &[String]) -> bool {
        let actual = self.bytes.as_deref().map(without_carriage_returns);
        let wanted = self.with_rules(rules).as_deref().map(without_carriage_returns);
        actual == wanted
    }

    /// Whether the file's author hides the whole folder from git.
    pub fn hides_everything(&self) -> bool {
        self.authored.trim_ascii() == b"*"
    }

    /// Whether planlog created the file and nobody has added a line. A missing file counts too.
    pub fn is_only_planlogs(&self) -> bool {
        self.is_created_by_planlog && self.authored.trim_ascii().is_empty()
    }

    /// The file's bytes with `rules` in planlog's block. Absent if there should be no file.
    fn with_rules(&self, rules: &[String]) -> Option<Vec<u8>> {
        let needs_block = !rules.is_empty() && !self.hides_everything();
        if self.is_only_planlogs() {
            if !needs_block {
                return None;
            }
            // Git has no reason to track a file that holds nothing but the block.
            return Some(block(&format!("/{GITIGNORE}\n"), rules).into_bytes());
        }

        let mut bytes = self.authored.clone();
        if needs_block {
            if !bytes.is_empty() && !bytes.ends_with(b"\n") {
                bytes.push(b'\n');
            }
            bytes.extend(block("", rules).as_bytes());
        }
        Some(bytes)
    }
}

/// planlog's block, from its first marker to its last. `first_lines` go before the other rules.
fn block(first_lines: &str, rules: &[String]) -> String {
    let header = format!("{BEGIN} (generated; `commit_generated` in planlog.toml turns it off)");
    let rules = rules.join("\n");
    format!("{header}\n{first_lines}/{TEMPORARY}\n{rules}\n{END}\n")
}

/// Every rule that planlog puts in a block, for any workflow.
fn every_own_rule() -> Vec<String> {
    let own_files = LAYOUTS.iter().flat_map(|layout| layout.own_files);
    let generated = own_files.filter(|file| file.owner.is_kept_out_of_git()).map(|file| file.name);
    let mut rules = FileTable::widest(&Flow::Plain).ignore_rules();
    rules.extend(
        generated.chain([GITIGNORE, TEMPORARY, overrides::FILE]).map(|name| format!("/{name}")),
    );
    rules
}

/// Whether a line inside the block is one of `own_rules`, or is what is left of a rule or of the
/// end marker where the file was cut short.
fn is_planlogs(line: &[u8], own_rules: &[String]) -> bool {
    let text = line.trim_ascii();
    if line.ends_with(b"\n") {
        return own_rules.iter().any(|rule| rule.as_bytes() == text);
    }
    END.as_bytes().starts_with(text)
        || own_rules.iter().any(|rule| rule.as_bytes().starts_with(text))
}

/// Whether a `.gitignore` has the rule that planlog adds only to a file of its own making.
fn ignores_itself(bytes: &[u8]) -> bool {
    let rule = format!("/{GITIGNORE}");
    lines(bytes).any(|line| line.trim_ascii() == rule.as_bytes())
}

/// The lines of `bytes`, each with its line end.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}
