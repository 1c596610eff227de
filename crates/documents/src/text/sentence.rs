//! A sentence as a row of words, in which phrases can be found with what stands around them.

use super::first_chars;

/// No sentence of a review is longer, and the limit keeps the reading of any text linear.
const MAX_CHARS: usize = 600;
/// The "t" is the end of "isn't" or "can't".
const DENIALS: &str = "no|not|non|none|nothing|never|cannot|t|without|zero|0|neither|nor|nil|\
    pas|aucun|aucune|rien|sans|nicht|kein|keine|ohne|sin|nada|ningún|ninguno|não|sem|nenhum|не|нет";
/// A denial does not reach past one of these words.
const JOINTS: &str = "and|but|so|which|because|until|except|though|although|however";

/// The words of one sentence, in lower case and without punctuation.
///
/// A method that takes `phrases` takes any number of them, with `|` between, each in lower case
/// with one space between its words.
pub(crate) struct Sentence<'t> {
    pub text: &'t str,
    words: Vec<String>,
    /// The position of the word that begins each clause.
    clauses: Vec<usize>,
}

impl<'t> Sentence<'t> {
    /// The sentences of `text`. A question runs on into its answer, as in `Ready to merge? No.`
    pub fn all_in(text: &'t str) -> impl Iterator<Item = Self> {
        let parts = text.split(['\n', ';']).flat_map(|line| line.split(". "));
        parts.flat_map(|part| part.split("! ")).map(Self::of).filter(|it| !it.words.is_empty())
    }

    /// All of `text` as one sentence.
    pub fn of(text: &'t str) -> Self {
        let mut words = Vec::new();
        let mut clauses = Vec::new();
        let lower_case = first_chars(text, MAX_CHARS).to_lowercase();
        let parts = lower_case.split([',', ':', '：', '(', ')', '[', ']', '—', '–', '|', '?', '=']);
        for clause in parts.flat_map(|part| part.split(" - ")) {
            let start = words.len();
            let own = clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            words.extend(own.map(String::from));
            if words.len() > start {
                clauses.push(start);
            }
        }
        Self { text, words, clauses }
    }

    /// How many words it has.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn clause_count(&self) -> usize {
        self.clauses.len()
    }

    /// How many words the longest of `phrases` has that begins at the word `at`.
    fn match_at(&self, at: usize, phrases: &str) -> Option<usize> {
        let first = self.words.get(at).filter(|word| phrases.contains(word.as_str()))?;
        let candidates = phrases.split('|').filter(|phrase| phrase.starts_with(first.as_str()));
        let lengths = candidates.filter_map(|phrase| {
            let length = phrase.split(' ').count();
            phrase.split(' ').eq(self.words.get(at..at + length)?).then_some(length)
        });
        lengths.max()
    }

    pub fn has_at(&self, at: usize, phrases: &str) -> bool {
        self.match_at(at, phrases).is_some()
    }

    pub fn starts_with(&self, phrases: &str) -> bool {
        self.has_at(0, phrases)
    }

    pub fn has(&self, phrases: &str) -> bool {
        self.positions(phrases).next().is_some()
    }

    /// The position of each word with which one of `phrases` begins.
    pub fn positions(&self, phrases: &str) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&at| self.has_at(at, phrases))
    }

    /// Whether it has one of `phrases`, and does not deny that.
    pub fn affirms(&self, phrases: &str) -> bool {
        self.positions(phrases)
            .any(|at| !self.is_denied_at(at) && !self.is_answered_no(at, phrases))
    }

    /// Whether it has one of `phrases`, and denies that.
    pub fn denies(&self, phrases: &str) -> bool {
        self.positions(phrases).any(|at| self.is_denied_at(at) || self.is_answered_no(at, phrases))
    }

    /// Whether a denial stands before the word `at`, in the same clause.
    pub fn is_denied_at(&self, at: usize) -> bool {
        let is_joint =
            |at: usize| self.has_at(at, JOINTS) && !self.has_at(at.max(1) - 1, "of which");
        let before = (self.clause_start(at)..at).rev();
        before.take_while(|&at| !is_joint(at)).any(|at| self.has_at(at, DENIALS))
    }

    /// Whether the phrase at `at` is a label whose value is a denial, as in `Blockers: none`.
    fn is_answered_no(&self, at: usize, phrases: &str) -> bool {
        let next = self.skip(at + self.match_at(at, phrases).unwrap_or(0), "found|identified");
        self.clauses.contains(&next) && self.has_at(next, "no|none|0|zero|false|n a|nil|nothing")
    }

    /// The first position from `at` on that has none of `words`.
    pub fn skip(&self, at: usize, words: &str) -> usize {
        (at..self.len()).find(|&at| !self.has_at(at, words)).unwrap_or(self.len())
    }

    /// The last position before `at` in the same clause that has none of `words`.
    pub fn skip_back(&self, at: usize, words: &str) -> Option<usize> {
        (self.clause_start(at)..at).rev().find(|&at| !self.has_at(at, words))
    }

    /// Whether the clause at `index` is one of `phrases`, and no more.
    pub fn clause_is(&self, index: usize, phrases: &str) -> bool {
        let Some(&start) = self.clauses.get(index) else { return false };
        self.match_at(start, phrases) == Some(self.clause_end(index) - start)
    }

    pub fn clause_starts_with(&self, index: usize, phrases: &str) -> bool {
        self.clauses.get(index).is_some_and(|&start| self.has_at(start, phrases))
    }

    pub fn opens_clause_with(&self, phrases: &str) -> bool {
        (0..self.clause_count()).any(|index| self.clause_starts_with(index, phrases))
    }

    pub fn ends_clause_with(&self, words: &str) -> bool {
        (0..self.clause_count()).any(|index| self.has_at(self.clause_end(index) - 1, words))
    }

    /// Whether it is a vote such as `+1` or `Code-Review: -2`, with this sign.
    pub fn is_vote(&self, sign: char) -> bool {
        let (label, value) = self.text.rsplit_once(':').unwrap_or(("", self.text));
        let is_vote = label.is_empty() || Self::of(label).has("review|vote|verdict");
        let number =
            value.trim().strip_prefix(sign).and_then(|rest| rest.split([' ', ',', '.']).next());
        let is_own = self.text.contains(&format!("{sign}1 from me"));
        is_own || (is_vote && matches!(number, Some("1" | "2")) && self.len() <= 5)
    }

    fn clause_start(&self, at: usize) -> usize {
        self.clauses.iter().copied().rfind(|&start| start <= at).unwrap_or(0)
    }

    fn clause_end(&self, index: usize) -> usize {
        self.clauses.get(index + 1).copied().unwrap_or(self.len())
    }
}
