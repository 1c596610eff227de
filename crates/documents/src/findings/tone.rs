//! Tells whether a passage that no heading, tag or id explains may still be a finding.
//!
//! A fault can be put in any words, so no list finds them all. A passage is therefore set aside only
//! if each of its sentences is known to be something else.

use super::stance::{self, Stance};
use crate::text::{Sentence, first_chars, has_digit};

/// What a passage sounds like. The later variants outweigh the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    /// Praise, a verdict, a greeting, or an account of what the reviewer did.
    Harmless,
    Unknown,
    /// It asks for something, or names a fault.
    FindsFault,
}

/// How much of a review is weighed, at each of its ends.
const WEIGHED_BYTES: usize = 100_000;
const WEIGHED_PASSAGE_CHARS: usize = 20_000;
/// A sentence of no more words is a greeting, a signature or a caption.
const MAX_ASIDE_WORDS: usize = 3;
const REQUESTS: &str = "should|shouldn|must|need|needs|have to|has to|consider|suggest|recommend|could|might|\
    maybe|perhaps|would be nice|would be good|would be better|would help|would be worth|worth|wonder|wondered|would also|would let|doesn t say|does not say|never says|if you have time|\
    i d|i would|please|why not|what happens|what if|ought";
const FAULTS: &str = "missing|lacks|wrong|wrongly|incorrect|bug|flaw|problem|trouble|typo|broken|breaks|leak|leaks|\
    crash|crashes|race|silently|unclear|confusing|ambiguous|undefined|unspecified|unbounded|risk|risky|\
    concern|worries me|i worry|worried|confused|never|too many|too much|forever|loses|lost|fails|gap";
const CONTRASTS: &str = "but|however|though|although|except|apart from|other than|aside from|only|still|\
    yet|unless|instead|otherwise";
const REASONS: &str = "because|since|while|as long as|with|without|until|unless";
const NEGATIONS: &str = "no|not|t|never|cannot|without|nothing|nobody";
const PRAISE: &str = "good|great|nice|nicely|clean|cleanly|clear|solid|sound|correct|right|fine|excellent|\
    well|love|i like|tidy|neat|careful|thorough|convincing|convinced|sensible|reasonable|makes sense|\
    happy|agree|easy to follow|easy to read|improvement|better than|welcome|as expected|checks out|green|\
    passes|pass|passed|works|resolved|fixed|dealt with|addressed|thanks|thank you|cheers|regards";
const DOINGS: &str = "i read|i ve read|i have read|i reviewed|i ve reviewed|i have reviewed|i checked|\
    i ran|i tried|i tested|i pulled|i compared|i went|i also went|i looked|i ve been through|i walked|\
    we walked|i traced|i verified|i recomputed|reviewed|tested|ran|also ran|ok looked|looked over|looked at|went through|read through|ping me|send me|please post|\
    let me know|happy to|review of|hi|hello|hey|dear";
/// A demand with one of these points to findings that are stated elsewhere.
const POINTERS: &str = "these|those|both|above|below|first two|first three|the two|the three|items|issues|\
    blockers|findings|comments|things|points|them|others|rest|remainder|the first|following";

/// What the sentences of a passage come to.
#[derive(Clone, Copy)]
pub struct Weight {
    pub stance: Stance,
    pub tone: Tone,
    /// It says that the whole review has nothing to raise.
    pub finds_nothing: bool,
}

/// Weighs the text that begins at the byte `start` of a review of `length` bytes. Weighing is slow, so
/// the middle of a huge review, and the end of a huge passage, count as unknown.
pub fn weigh(text: &str, start: usize, length: usize) -> Weight {
    let is_near_an_end = start.min(length - start) < WEIGHED_BYTES;
    let weighed = if is_near_an_end { first_chars(text, WEIGHED_PASSAGE_CHARS) } else { "" };
    let tone = if weighed.len() < text.len() { Tone::Unknown } else { Tone::Harmless };
    let mut weight = Weight { stance: Stance::Silent, tone, finds_nothing: false };
    for sentence in Sentence::all_in(weighed) {
        let stance = stance::of_sentence(&sentence);
        weight.stance = weight.stance.max(stance);
        weight.tone = weight.tone.max(of_sentence(&sentence, stance));
        weight.finds_nothing |= stance::finds_nothing(&sentence);
    }
    // What stands beside an approval mostly gives the reasons for it.
    if weight.stance == Stance::Approves {
        weight.tone = if weight.tone == Tone::FindsFault { Tone::Unknown } else { tone };
    }
    weight
}

fn of_sentence(sentence: &Sentence, stance: Stance) -> Tone {
    let is_verdict = match stance {
        Stance::Silent => false,
        Stance::Approves => !sentence.affirms(REQUESTS),
        Stance::Asks | Stance::Withholds => {
            let is_bare_refusal = stance::refuses(sentence) && !sentence.has(REASONS);
            let has_subject =
                sentence.has(FAULTS) || (sentence.len() > 2 * MAX_ASIDE_WORDS && !is_bare_refusal);
            !has_subject || sentence.has(POINTERS) || has_digit(sentence.text)
        }
    };
    if is_verdict {
        return Tone::Harmless;
    }
    let is_question = sentence.text.ends_with('?') || sentence.text.contains("? ");
    let objects = sentence.starts_with("however|but|unfortunately");
    if is_question || objects || sentence.affirms(REQUESTS) || sentence.affirms(FAULTS) {
        return Tone::FindsFault;
    }
    if super::says_nothing_found(sentence.text) || sentence.denies("need|concerns|problem|issues") {
        return if sentence.has(CONTRASTS) { Tone::Unknown } else { Tone::Harmless };
    }
    let is_plain = !sentence.has(CONTRASTS) && !sentence.has(NEGATIONS);
    let is_known =
        sentence.len() <= MAX_ASIDE_WORDS || sentence.has(PRAISE) || sentence.starts_with(DOINGS);
    if is_plain && is_known { Tone::Harmless } else { Tone::Unknown }
}
