//! planlog's block in a `.gitignore`, whose other lines are its author's.

use planlog_store::{AfterPowerCut, Folder, TEMPORARY};

use crate::error::Result;

pub(crate) const GITIGNORE: &str = ".gitignore";
const BEGIN: &str = "# planlog:begin";
const END: &str = "# planlog:end";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A folder's `.gitignore`, taken apart.
pub(crate) struct IgnoreFile {
    bytes: Option<Vec<u8>>,
    /// Every line outside planlog's block.
    authored: Vec<u8>,
    pub has_block: bool,
    /// planlog made the file. An empty one is its author's, and tells other programs to hide nothing.
    is_planlogs: bool,
}

impl IgnoreFile {
    pub fn read(folder: &Folder) -> Result<Self> {
        let mut bytes = folder.read_document(GITIGNORE)?;
        // Git passes over the mark too.
        if let Some(bytes) = &mut bytes
            && bytes.starts_with(BYTE_ORDER_MARK)
        {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let (mut authored, mut has_block, mut block) = (Vec::new(), false, None::<Vec<u8>>);
        for line in bytes.iter().flat_map(|bytes| bytes.split_inclusive(|byte| *byte == b'\n')) {
            if line.starts_with(BEGIN.as_bytes()) {
                (has_block, block) = (true, Some(Vec::new()));
            } else if line.starts_with(END.as_bytes()) {
                block = None;
            } else {
                block.as_mut().unwrap_or(&mut authored).extend(line);
            }
        }
        // In a block that was never closed, only lines of the block's own form are planlog's.
        for line in block.iter().flat_map(|block| block.split_inclusive(|byte| *byte == b'\n')) {
            if !line.starts_with(b"/") {
                authored.extend(line);
            }
        }
        let own_rule = format!("/{GITIGNORE}");
        let ignores_itself = |bytes: &Vec<u8>| {
            bytes.split(|byte| *byte == b'\n').any(|line| line.trim_ascii() == own_rule.as_bytes())
        };
        let is_planlogs = block.is_some() || bytes.as_ref().is_none_or(ignores_itself);
        Ok(Self { bytes, authored, has_block, is_planlogs })
    }

    /// Whether its author hides the whole folder from git.
    pub fn hides_everything(&self) -> bool {
        self.authored.trim_ascii() == b"*"
    }

    pub fn is_only_planlogs(&self) -> bool {
        self.is_planlogs && self.authored.trim_ascii().is_empty()
    }

    /// The file with `rules` as its block. A file that holds nothing else also ignores itself.
    fn with_rules(&self, rules: &[String]) -> Option<Vec<u8>> {
        if rules.is_empty() || self.hides_everything() {
            return if self.is_only_planlogs() { None } else { Some(self.authored.clone()) };
        }
        let mut bytes = if self.is_only_planlogs() { Vec::new() } else { self.authored.clone() };
        let mut block =
            format!("{BEGIN} (generated; `commit_generated` in planlog.toml turns it off)\n");
        if self.is_only_planlogs() {
            block += &format!("/{GITIGNORE}\n");
        } else if !bytes.is_empty() && !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        block += &format!("/{TEMPORARY}\n{}\n{END}\n", rules.join("\n"));
        bytes.extend(block.as_bytes());
        Some(bytes)
    }

    /// Whether its block is just `rules`, whatever line ends git has given it.
    pub fn has_rules(&self, rules: &[String]) -> bool {
        let plain = |bytes: &Vec<u8>| super::without_carriage_returns(bytes);
        self.bytes.as_ref().map(plain) == self.with_rules(rules).as_ref().map(plain)
    }

    /// Makes `rules` its block. With none, the block goes, and so does a file that held no more.
    pub fn set_rules(&self, folder: &Folder, rules: &[String]) -> Result<()> {
        if self.has_rules(rules) {
            return Ok(());
        }
        Ok(match self.with_rules(rules) {
            Some(bytes) => folder.replace(GITIGNORE, &bytes, AfterPowerCut::OldOrNew),
            None => folder.remove(GITIGNORE),
        }?)
    }
}
