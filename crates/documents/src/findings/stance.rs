//! Tells from a review's sentences whether the reviewer lets the work go on.
//!
//! People seldom write the word "blocker". They refuse a step ("I can't approve this"), or put a
//! condition on one ("has to change before we merge"). So each rule here joins a few lists of words,
//! and a denial earlier in the clause takes any of them back.

use crate::text::Sentence;

/// What one sentence says about going on with the work. The later variants outweigh the earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    #[default]
    Silent,
    /// Something is to be done before some step. An approval elsewhere makes that mere advice.
    Asks,
    /// The work may go on as it is.
    Approves,
    /// The work may not go on as it is.
    Withholds,
}

/// A list of phrases, with `|` between them.
type Words = &'static str;

// The steps that a review can hold up.
const GO_VERBS: Words = "approve|approved|sign off|sign this off|signed off|merge|merged|mergeable|ship|\
    shipped|shippable|land|go ahead|go in|go out|go live|go forward|go to production|move forward|proceed|\
    deploy|deployed|launch|roll out|rolled out|released|roll this out|lgtm|green light|greenlight|ready|\
    implementable|buildable|acceptable|ack";
/// These are such steps only if a person is their subject.
const OWN_GO_VERBS: Words = "accept|agree|support|recommend|start|begin|build|implement|release|run|kick|go|endorse|apply|take|freeze|hand|send|publish|enable";
const STEPS: Words = "merge|merging|ship|shipping|landing|release|releasing|launch|launching|deploy|\
    deploying|deployment|rollout|rolling|roll out|approval|approving|sign off|signoff|signing|proceeding|\
    implementation|implementing|building|coding|starting|going|go live|production|prod|ga|submit|\
    submitting|acceptance|work|development|moving|cutover|enabling|pilot|beta|publishing|continuing|\
    anything else|anything|anyone|anybody|execution|executing";
/// After "before", one of these and then a verb of `STEP_VERBS` make a step.
const DOERS: Words = "i|we|you|this|it|that|they|these|the|any";
const STEP_VERBS: Words = "approve|approved|sign|merge|merges|merged|ship|ships|shipped|land|lands|go|goes|\
    proceed|proceeds|deploy|deploys|deployed|launch|launches|release|released|roll|rolls|rolled|start|\
    starts|begin|begins|build|built|implement|implemented|commit|accept|accepted|ready|comfortable|\
    happy|move|enable|turn|run|publish|touch|touches|reaches|schedule|write any";

const NEEDS: Words = "must|need|needs|needed|have to|has to|got to|required|require|requires|necessary|\
    mandatory|essential|shall|should|please|want|like to see|like|ought|to fix|to resolve|to address|to settle";
const FIX_VERBS: Words =
    "fix|address|resolve|revise|rework|settle|sort out|correct|answer|close|redo|rethink";
const FIXED: Words = "fixed|fixing|sorting|changing|addressed|addressing|resolved|resolving|revised|reworked|settled|sorted|\
    corrected|answered|dealt with|handled|added|changed|closed|closure|updated|clarified|covered|rewritten|redone|\
    are in|is in|s in|in place|done|fix|fixes|changes|specified|removed";
const MUST_FIX: Words = "must be fixed|must be addressed|must be resolved|must be corrected|must be settled|\
    has to be fixed|have to be fixed|has to be resolved|have to be resolved|has to be settled|must fix|\
    have to be addressed|has to be addressed|need fixing|needs fixing|needs to be fixed|need to be fixed";
const OBSTACLES: Words = "blocker|blockers|showstopper|showstoppers|show stopper|deal breaker|dealbreaker|\
    non starter|nonstarter|blocking issue|blocking issues|blocking problem|blocking problems|\
    blocking concern|blocking concerns|blocking finding|blocking findings|blocking comments|\
    blocking item|blocking items|blocking this|blocking on|blocking merge|blocking for|one blocking|\
    release blocking|blocks the merge|blocks merge|blocks the release|blocks release|blocks approval|\
    blocks launch|blocks this|block the merge|block merge|block the release|block this|block on|\
    block approval|blocked on|blocked until|blocked pending|hold up|hold you up|holds up the|holds this up|holding up|gating|\
    required for approval|condition of approval|condition for approval|can t get past";
const REFUSALS: Words = "request changes|requesting changes|requested changes|changes requested|\
    changes required|changes needed|changes are required|changes are needed|needs revision|need revision|\
    needs rework|needs work|needs more work|needs changes|needs another|needs a rethink|revision required|\
    revisions required|major revision|major revisions|revise and|please revise|resubmit|send it back for|\
    sending it back|sending this back|send this back|back to the drawing board|hold off|holding off|\
    holding approval|holding the pr|holding this|i m holding|conditional ok|conditional pass|conditional yes|conditional go|withholding|on hold|unacceptable|nak|nack|no go|do not merge|patch is incorrect|\
    conditional approval|conditionally approved|approved with conditions|approve with conditions|\
    returned for revision|standing between this and|à corriger avant|empêche la fusion|bloquant|bloquants|\
    bloqueante|bloqueantes|bloquea|bloqueia|blockierend|nicht freigeben|nicht freigegeben|keine freigabe|\
    muss vor|müssen vor|nicht mergen|no puedo aprobar|no aprobado|cambios solicitados|não posso aprovar|\
    修正が必要です|マージできません|不能合并";
/// These refuse only as the whole of a clause, or as the start of a verdict.
const BARE_REFUSALS: Words = "reject|rejected|block|blocked|blocking|fail|failed|hold|revise|not yet|\
    declined|conditional|no|with fixes|after fixes|incorrect|unsafe|stop";
const VERDICT_LABELS: Words = "verdict|decision|recommendation|outcome|result|disposition|conclusion|overall|\
    assessment|vote|bottom line|short answer|short version|tl dr|ready to merge|ready for merge|\
    ready to ship|safe to merge|status|review status|final verdict|my verdict|overall verdict";
const CONDITIONS: Words = "once|until|after|when|if|provided|pending|subject to|conditional|contingent|\
    assuming|as soon as|as long as|with those|with these|with that|and i ll|then i ll";
const APPROVALS: Words = "lgtm|approve|approved|approving|ship it|merge it|go ahead|go for it|good to go|\
    good to merge|ok to merge|okay to merge|fine to merge|safe to merge|ready to merge|ready to ship|\
    safe to ship|good to ship|safe to run|safe to deploy|ready to build|ready to implement|sign off|\
    signing off|signed off|ready for implementation|happy to merge|proceed|thumbs up|green light|\
    in favour of accepting|you can start|start on it|fine to apply|i support this|no objection|no objections|no regression|looks good to me|merge when|\
    merge away|good to run|fine to roll out|happy for this to go|can go in|can go into|you can launch|\
    aprobado|aprovado|approuvé|freigegeben|承認します";
const BARE_APPROVALS: Words = "pass|passed|ok|accept|accepted|yes|go|all good|all clear|all fine|looks good|\
    looks fine|this looks good|everything looks good|everything looks fine|pass with notes|pass with comments";
/// A sentence with one of these tells of the past, or of what might have been.
const UNREAL: Words = "would be|would have|was|were|previous|previously|earlier|last time|last round|\
    no longer|thought|at first|first reaction|now fixed|now resolved|is resolved|are resolved|is fixed|\
    are fixed|been fixed|been resolved|been addressed|are addressed|is addressed";
/// What follows one of these is the whole review's, and not a single finding's.
const SWEEPING: Words = "no|none|nothing|neither|zero|0|any|anything";
const EXCEPTIONS: Words = "but|except|apart from|other than|aside from|otherwise|else|other|rest";

pub fn of_sentence(sentence: &Sentence) -> Stance {
    if let Some(verdict) = as_verdict(sentence) {
        return verdict;
    }
    let is_conditional = sentence.has(CONDITIONS) && sentence.has(FIXED);
    let approval = sentence.positions(APPROVALS).find(|&at| is_approval_at(sentence, at));
    if refuses(sentence)
        || names_obstacle(sentence)
        || waits_for_fix(sentence)
        || (is_conditional && (approval.is_some() || offers_approval(sentence)))
    {
        Stance::Withholds
    } else if sets_precondition(sentence) {
        Stance::Asks
    } else if (approval.is_some() || clears(sentence)) && !sentence.has(EXCEPTIONS) {
        Stance::Approves
    } else {
        Stance::Silent
    }
}

/// Whether a title says that what stands below it has to be done before the work goes on.
pub fn is_title_of_blockers(title: &Sentence) -> bool {
    let opens_with_step = title.starts_with("before|prior to") && step_after(title, 0).is_some();
    let is_firm = !title.has("should|like|consider|worth|nice|optional|suggested|recommended");
    let demands = title.affirms("has to change|have to change|must change|needs to change");
    is_firm && (opens_with_step || demands || sets_precondition(title))
}

/// Whether a title says that what stands below it holds nothing up.
pub fn is_title_of_small_things(title: &Sentence) -> bool {
    const SMALL: Words = "can wait|backlog|follow ups|take or leave|take it or leave|\
        take them or leave|small things|smaller things|small stuff|smaller stuff|minor things|\
        whenever you|for later|won t fight|if you have time|not a condition|\
        another day|less important|less importantly|also consider|to consider|ideas|worth thinking";
    title.has(SMALL) || (title.denies(OBSTACLES) || title.denies("a condition|blocking|block"))
}

/// The stance of a sentence such as `Verdict: rejected`, or of a bare `Blocked.`
fn as_verdict(sentence: &Sentence) -> Option<Stance> {
    let has_label = sentence.clause_is(0, VERDICT_LABELS);
    let value = usize::from(has_label);
    let is_bare = has_label || sentence.clause_count() == 1;
    if sentence.is_vote('-') || (has_label && sentence.clause_starts_with(value, BARE_REFUSALS)) {
        // "No blockers" and "no issues" begin as a refusal does.
        let is_other_no =
            sentence.clause_starts_with(value, "no") && !sentence.clause_is(value, "no");
        return (!is_other_no).then_some(Stance::Withholds);
    }
    if has_label && sentence.clause_starts_with(value, "do not|don t|not|returned") {
        return Some(Stance::Withholds);
    }
    if sentence.starts_with("rejected|reject|blocked|blocking")
        && (is_bare && sentence.len() <= 2 || sentence.has("pending|until|for now"))
    {
        return Some(Stance::Withholds);
    }
    if (0..sentence.clause_count().min(2)).any(|index| {
        sentence.clause_is(index, "not yet|not quite|not quite yet|not as written|not as it stands")
    }) {
        return Some(Stance::Withholds);
    }
    let is_approval =
        sentence.is_vote('+') || (is_bare && sentence.clause_is(value, BARE_APPROVALS));
    // A bare "OK" or "Yes" may answer anything.
    let is_aside = !has_label && sentence.clause_is(0, "yes|go|accepted");
    (is_approval && !is_aside && !sentence.has(CONDITIONS)).then_some(Stance::Approves)
}

/// Whether the reviewer refuses to let the work go on.
pub fn refuses(sentence: &Sentence) -> bool {
    refuses_step(sentence) || sentence.affirms(REFUSALS)
}

/// `I can't approve`, `do not merge`, `this isn't ready`, and `I don't think we should start`.
fn refuses_step(sentence: &Sentence) -> bool {
    const PEOPLE: Words = "i|we|you|please|let s";
    const THE_WORK: Words = "this|it|that|pr|patch|change|plan|spec|design|proposal|rfc|draft|series|\
        branch|migration|doc|document|so|still|but|and";
    const BETWEEN: Words = "think|believe|feel|we|i|you|this|it|that|is|s|can|could|should|be|to|yet|\
        quite|safe|safely|comfortable|happy|able|in|good|conscience|a|position|want|going|currently|\
        really|the|plan|spec|design|pr|patch|change|consider|ok|fit|prepared|willing";
    const AUXILIARIES: Words = "can|don|do|won|wouldn|shouldn|should|must|mustn|isn|is|s|m|am|are|re|\
        aren|would|will|could|couldn|d|still|really|just|definitely|simply";
    let mut denials = sentence.positions("not|t|cannot|unsafe|unable");
    denials.any(|denial| {
        let subject = sentence.skip_back(denial, AUXILIARIES);
        let is_by_person = subject.is_none_or(|at| sentence.has_at(at, PEOPLE));
        if !is_by_person && !subject.is_some_and(|at| sentence.has_at(at, THE_WORK)) {
            return false;
        }
        let verb = sentence.skip(denial + 1, BETWEEN);
        // Whoever "did not run it" refuses nothing, and nor does code that "does not merge".
        let is_unable = sentence.has_at(verb, "run|build") && sentence.has("can t|cannot");
        let is_own = !is_unable
            && is_by_person
            && sentence.has_at(verb, OWN_GO_VERBS)
            && has_modal(sentence, denial);
        is_own
            || sentence.has_at(verb, GO_VERBS)
            || sentence.has_at(verb, "merging|approving|shipping|signing")
    })
}

/// Whether the denial at `denial` is one of will or leave, as in "can't" and "please don't".
fn has_modal(sentence: &Sentence, denial: usize) -> bool {
    sentence.has_at(denial, "cannot")
        || denial
            .checked_sub(1)
            .is_some_and(|at| sentence.has_at(at, "can|shouldn|should|wouldn|won|don|do"))
}

/// Whether something is called a blocker, or is said to need mending in any case.
fn names_obstacle(sentence: &Sentence) -> bool {
    let is_real = !sentence.has(UNREAL) || sentence.has("until|once|still|remains|remain");
    is_real && (sentence.affirms(OBSTACLES) || sentence.affirms(MUST_FIX))
}

/// `This can't be released until that is changed`, `hold the order until A is reworked`.
fn waits_for_fix(sentence: &Sentence) -> bool {
    let Some(until) = sentence.positions("until|till").next() else { return false };
    let is_stopped = sentence.starts_with("hold|wait|please hold|please wait|let s wait")
        || sentence
            .positions("can t|cannot|don t|do not|shouldn t|should not|must not|wouldn t|won t")
            .any(|at| {
                at < until && sentence.skip_back(at, "i|we|you|this|it|please|but|so").is_none()
            });
    is_stopped && sentence.positions(FIXED).any(|at| at > until)
}

/// Whether the whole review is said to have no obstacle.
fn clears(sentence: &Sentence) -> bool {
    let denies_need = sentence.denies(NEEDS) && precondition_at(sentence).is_some();
    sentence.has(SWEEPING)
        && (denies_need || sentence.denies(OBSTACLES) || sentence.denies("blocking|blocks"))
}

/// `… has to be recomputed before we ship`, `fix these first`, `send a v2 with those addressed`.
fn sets_precondition(sentence: &Sentence) -> bool {
    let asks = sentence.affirms(NEEDS) || sentence.opens_clause_with(FIX_VERBS);
    let mends = sentence.has(FIX_VERBS) || sentence.has(FIXED) || sentence.has("to change");
    let comes_first = mends && sentence.ends_clause_with("first");
    let has_deadline = sentence.has("before")
        && mends
        && (sentence
            .affirms("you need to|you have to|you must|we need to|needs changing|needs fixing")
            || (asks && sentence.has("before you|before we|before i|before anyone|before this")));
    let names_findings =
        sentence.has("item|items|point|points|finding|findings|both|the first|these two|those two");
    let has_deadline =
        has_deadline || (names_findings && sentence.affirms(NEEDS) && sentence.has("before"));
    let must_go =
        sentence.affirms("has to go|have to go|must go|has to change|have to change|must change");
    has_deadline || must_go || (asks && (comes_first || precondition_at(sentence).is_some()))
}

fn precondition_at(sentence: &Sentence) -> Option<usize> {
    sentence.positions("before|prior|ahead").find_map(|at| step_after(sentence, at))
}

/// The position of the step that follows a "before" at `before`.
fn step_after(sentence: &Sentence, before: usize) -> Option<usize> {
    let next = sentence.skip(before + 1, "to|of");
    let noun = sentence.skip(next, "the|a|any|public|general|first|next");
    // "Before the work queue drains" and "before releasing the lock" are about the code.
    let has_object =
        sentence.has_at(noun + 1, "the|a|its|their|of") && !sentence.has_at(noun, "starting");
    if sentence.has_at(noun, STEPS) && !has_object {
        return Some(noun);
    }
    if !sentence.has_at(next, DOERS) {
        return None;
    }
    let is_the_work = !sentence.has_at(next, "the|any")
        || sentence.has_at(next + 1, "pr|patch|change|plan|spec|design|feature|team|code|branch");
    (next + 1..next + 5).find(|&at| is_the_work && sentence.has_at(at, STEP_VERBS))
}

/// Whether the approval at `at` is the reviewer's own, and not a word about the code's users.
fn is_approval_at(sentence: &Sentence, at: usize) -> bool {
    const BEFORE: Words = "i|m|am|ll|will|d|we|you|can|happy|glad|to|this|it|is|s|are|re|looks|so|then|\
        and|please|yes|otherwise|pr|patch|change|plan|spec|design|migration|the|think|overall|now|be|would";
    !sentence.is_denied_at(at) && sentence.skip_back(at, BEFORE).is_none()
}

/// Whether the reviewer holds out an approval, anywhere in the sentence.
fn offers_approval(sentence: &Sentence) -> bool {
    sentence.has(
        "i ll approve|i will approve|i can approve|happy to approve|happy to sign|i ll sign|\
        i can sign|i ll thumbs|can merge|can go in|can land|can ship|good to go|good to merge|\
        is conditional|is contingent|re review|take another look|ready to merge|lgtm",
    )
}

/// Whether a sentence says that the whole review has nothing to raise.
pub fn finds_nothing(sentence: &Sentence) -> bool {
    const NOTHING: Words = "nothing from me|nothing to ask|nothing to add|nothing to change|nothing to flag|\
        nothing to raise|no concerns|no findings|no issues|no comments|no notes|no changes to ask|no changes from me|\
        no changes needed|no changes requested|found nothing|keine beanstandungen|rien à signaler|\
        sin observaciones|sem ressalvas";
    // "No issues in the parser" leaves room for some elsewhere.
    sentence.has(NOTHING) && !sentence.has(EXCEPTIONS) && !sentence.has("in|on|about|there")
}
