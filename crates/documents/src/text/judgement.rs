//! Reads a stated judgement, such as a verdict, a status or the result for a criterion.
//!
//! Each kind of judgement brings its words in a [`Scale`]. The rules for denials, hedges, unfilled
//! forms and disagreement are the same for all, and lean towards the worse answer.

use super::{Phrase, first_chars};

/// The "t" is the end of "isn't" or "can't".
const DENIALS: &[&str] =
    &["no", "not", "non", "none", "nothing", "never", "cannot", "t", "without", "zero", "0"];
/// A denial does not reach past one of these words.
const JOINTS: &[&str] = &["and", "so", "but", "with"];
/// These limit an answer wherever they stand.
const HEDGES: &[&str] = &[
    "partial",
    "partially",
    "partly",
    "in part",
    "mostly",
    "largely",
    "almost",
    "nearly",
    "except",
    "apart from",
    "probably",
];
/// These are common in any remark, so they limit an answer only in its own clause, or where they
/// open another.
const CONDITIONS: &[&str] = &[
    "but",
    "however",
    "though",
    "although",
    "only if",
    "only for",
    "if",
    "unless",
    "once",
    "provided",
    "pending",
    "conditional",
    "conditionally",
    "would",
];

/// The answers to one question, each with the words for it. Both lists go from better to worse.
pub(crate) struct Scale<T: 'static> {
    /// The answers that let the work go on as it is.
    pub good: &'static [(T, &'static [&'static str])],
    /// The other answers. The last is also what a denied good answer comes to.
    pub bad: &'static [(T, &'static [&'static str])],
    /// What a good answer comes to if it is hedged.
    pub hedged: T,
    /// What a denied bad answer comes to, as in "no blocking issues". Absent if that settles nothing.
    pub cleared: Option<T>,
}

impl<T: Copy + PartialEq> Scale<T> {
    /// The answer that `value` gives in its first clause. A remark after that can only make it worse.
    pub fn read(&self, value: &str) -> Option<T> {
        if self.is_unfilled(value) {
            return None;
        }
        let clauses = clauses(value);
        let first = Phrase::of(clauses.first().unwrap_or(&""));
        let mut answers = self.answers_in(&first);
        if first.is_any(HEDGES) {
            answers.push(self.hedged);
        } else if first.is_any(&["no", "not yet"]) || value.contains(['❌', '✗', '✘']) {
            answers.push(self.worst_possible());
        } else if answers.is_empty() && value.contains(['✅', '✓', '✔']) {
            answers.push(self.good[0].0);
        }
        if answers.is_empty() {
            return None;
        }

        let mut is_hedged = first.contains_any(CONDITIONS);
        for clause in clauses {
            let words = Phrase::of(clause);
            is_hedged |= words.contains_any(HEDGES) || words.starts_with_any(CONDITIONS);
            // In a remark, "failed" may be about anything, whereas `FAILED` is a second answer.
            let is_shouted = |word: &str| word.len() > 1 && !word.contains(char::is_lowercase);
            if clause.split_whitespace().any(|word| is_shouted(word) && self.opens(word)) {
                answers.extend(self.answers_in(&words));
            }
        }
        let answer = self.worst(answers)?;
        Some(if is_hedged && self.is_good(answer) { self.hedged } else { answer })
    }

    /// The answer that counts where `answers` disagree.
    pub fn worst(&self, answers: impl IntoIterator<Item = T>) -> Option<T> {
        answers.into_iter().max_by_key(|answer| self.all().position(|(known, _)| known == answer))
    }

    /// Whether `value` is still a form's list of choices, such as `PASS | FAIL`.
    pub fn is_unfilled(&self, value: &str) -> bool {
        let choices = value.split(['|', '/']).take(2);
        choices.filter(|choice| self.opens(choice) || Phrase::of(choice).is_any(&["no"])).count()
            == 2
    }

    /// Whether `text` begins with the words of an answer.
    pub fn opens(&self, text: &str) -> bool {
        let words = Phrase::of(text);
        self.leading_answer(&words.words().collect::<Vec<_>>()).is_some()
    }

    fn answers_in(&self, clause: &Phrase) -> Vec<T> {
        let words: Vec<_> = clause.words().collect();
        let mut answers = Vec::new();
        let mut is_denied = false;
        let mut rest = words.as_slice();
        while let [word, after @ ..] = rest {
            let Some((answer, length)) = self.leading_answer(rest) else {
                is_denied = DENIALS.contains(word) || (is_denied && !JOINTS.contains(word));
                rest = after;
                continue;
            };
            if !is_denied {
                answers.push(answer);
            } else if self.is_good(answer) {
                answers.push(self.worst_possible());
            } else {
                answers.extend(self.cleared);
            }
            rest = &rest[length..];
        }
        answers
    }

    /// The answer with the longest pattern that `words` begin with, and that pattern's length.
    fn leading_answer(&self, words: &[&str]) -> Option<(T, usize)> {
        let mut matches = Vec::new();
        for (answer, patterns) in self.all() {
            for pattern in *patterns {
                let length = pattern.split(' ').count();
                if pattern.split(' ').eq(words.iter().copied().take(length)) {
                    matches.push((*answer, length));
                }
            }
        }
        matches.into_iter().max_by_key(|(_, length)| *length)
    }

    fn all(&self) -> impl Iterator<Item = &(T, &'static [&'static str])> {
        self.good.iter().chain(self.bad)
    }

    fn is_good(&self, answer: T) -> bool {
        self.good.iter().any(|(good, _)| *good == answer)
    }

    fn worst_possible(&self) -> T {
        self.bad.last().map_or(self.hedged, |(answer, _)| *answer)
    }
}

/// Whether `text` only says that there is nothing to list, as "None." and "There are no open
/// questions." do, and "No owner yet" does not.
pub(crate) fn says_none(text: &str) -> bool {
    const FILLER: &str = "there are is were i we have found see currently new other further \
                          remaining open unresolved outstanding known critical blocking major";
    const LISTED: &[&str] =
        &["questions", "issues", "findings", "problems", "concerns", "suggestions"];
    const ENDINGS: &[&str] = &[
        "identified",
        "noted",
        "remain",
        "left",
        "yet",
        "so far",
        "at this",
        "at present",
        "at the moment",
        "for now",
        "for this",
        "to report",
    ];
    let clauses: Vec<_> = clauses(text).into_iter().map(Phrase::of).collect();
    let Some(first) = clauses.first() else { return true };
    let mut words = first.words().filter(|word| !FILLER.split(' ').any(|filler| filler == *word));
    let denies = words.next().is_some_and(|word| DENIALS.contains(&word) && word != "not");
    let rest = Phrase::of(&words.collect::<Vec<_>>().join(" "));
    let is_denial = denies
        && (rest.is_any(&[""]) || rest.starts_with_any(LISTED) || rest.starts_with_any(ENDINGS));
    let is_hedged = |clause: &Phrase| clause.contains_any(HEDGES) || clause.contains_any(&["but"]);
    (is_denial || first.is_any(&["n a"])) && !text.contains('?') && !clauses.iter().any(is_hedged)
}

/// The opening clauses of `text`, without those that have no words.
pub(crate) fn clauses(text: &str) -> Vec<&str> {
    let parts =
        first_chars(text, 400).split(['(', ')', '[', ']', '—', '–', ':', ';', ',', '.', '|']);
    let parts = parts.flat_map(|part| part.split(" - "));
    parts.filter(|part| part.contains(char::is_alphanumeric)).collect()
}
