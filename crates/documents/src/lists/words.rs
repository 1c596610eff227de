//! The vocabulary of plans. Each entry is spelt as a `Phrase` is.

/// Words of a title above the work.
#[rustfmt::skip]
pub const WORK_TITLES: &[&str] = &[
    "steps", "tasks", "plan", "implementation", "todo", "todos", "to do", "checklist", "phase",
    "phases", "work", "changes", "milestones", "tickets", "prs", "pull requests", "commits",
    "stages", "breakdown", "action items", "actions", "workstreams", "roadmap", "backlog", "edits",
    "sequence", "procedure", "ll do", "will do", "d do", "remaining", "left", "next", "in progress",
    "vorgehen", "umsetzung", "etapas", "passos", "fases", "план", "计划", "作業", "작업", "단계",
    "pasos", "tareas", "tarefas", "étapes", "tâches", "schritte", "aufgaben", "шаги",
    "задачи", "步骤", "任务", "手順", "タスク",
];
/// Words of a title above something else.
#[rustfmt::skip]
pub const OTHER_TITLES: &[&str] = &[
    "requirements", "criteria", "risks", "risk", "questions", "notes", "note", "goals", "goal",
    "decisions", "references", "findings", "assumptions", "alternatives", "options", "constraints",
    "contents", "scope", "background", "context", "reproduce", "example",
    "examples", "problem", "motivation", "why", "cause", "found", "today", "current",
    "verification", "validation", "acceptance", "done", "test plan", "rollback", "rollback plan",
    "dependencies", "caveats", "considerations", "tradeoffs", "trade offs", "edge cases",
    "metrics", "principles", "glossary", "legend", "prerequisites", "success", "timeline", "wrong",
    "gotchas", "limitations", "riesgos", "riscos", "risques", "risiken", "риски", "风险", "リスク",
    "objetivo", "objectif", "ziel", "цель", "目标", "目的", "背景", "contexto", "contexte", "notas",
];
/// Words of a title above what tells the work in brief.
pub const OVERVIEW_TITLES: &[&str] = &["summary", "overview", "strategy", "files", "tl dr"];
/// Words that begin a title which asks or explains, and so is no task.
pub const REMARKS: &[&str] = &["what", "who", "where", "when", "if", "things", "open"];
/// Words by which a title says that what follows will not be done.
pub const DENIALS: &[&str] =
    &["not", "non", "won t", "out of", "future", "rejected", "alone", "parked"];
/// Words of a title above work that may be no part of the plan itself.
#[rustfmt::skip]
pub const EXTRAS: &[&str] = &[
    "later", "stretch", "follow", "followups", "optional", "nice", "maybe", "if", "ideas", "testing",
];
/// Titles above prose that tells the order of the tasks.
pub const ORDER_TITLES: &[&str] = &["dependencies", "dependency", "execution order"];
/// Phases that serve every story, though their titles may name some.
pub const SHARED_PHASES: &[&str] =
    &["setup", "foundational", "foundation", "polish", "convergence"];

/// What a piece of work is called before its number, besides the nouns for a unit.
#[rustfmt::skip]
pub const WORK_NOUNS: &[&str] = &[
    "step", "phase", "stage", "milestone", "pr", "mr", "commit", "part", "ticket", "track",
    "workstream", "stream", "slice", "item", "change", "patch", "sprint", "week", "day", "wave",
    "batch", "action", "paso", "fase", "etapa", "étape", "schritt", "шаг", "этап", "步骤", "阶段", "ステップ",
];
/// Those of the nouns that may only group the tasks.
#[rustfmt::skip]
pub const GROUP_NOUNS: &[&str] = &[
    "phase", "stage", "milestone", "part", "track", "workstream", "stream", "sprint", "week", "day",
    "wave", "fase", "阶段",
];
/// What is numbered in a plan and is no work.
#[rustfmt::skip]
pub const OTHER_NOUNS: &[&str] = &[
    "option", "alternative", "approach", "risk", "question", "q", "decision", "assumption", "goal",
    "requirement", "req", "fr", "nfr", "sc", "ac", "scenario", "example", "appendix", "note",
    "finding", "figure", "table",
];
/// Verbs with which a task begins.
#[rustfmt::skip]
pub const ACTIONS: &[&str] = &[
    "add", "adjust", "apply", "audit", "backfill", "build", "bump", "call", "change", "check",
    "clean", "configure", "convert", "copy", "create", "cut", "define", "delete", "deploy",
    "deprecate", "disable", "document", "drop", "edit", "emit", "enable", "expose", "extend",
    "extract", "fix", "flip", "generate", "handle", "implement", "install", "introduce", "make",
    "merge", "migrate", "modify", "move", "pass", "pin", "port", "publish", "put", "refactor",
    "regenerate", "register", "release", "remove", "rename", "replace", "return", "rewrite", "roll",
    "run", "set", "ship", "split", "stop", "store", "swap", "switch", "teach", "turn", "update",
    "reproduce", "provision", "retire", "record", "send", "show", "start", "support", "upload",
    "upgrade", "use", "validate", "verify", "wire", "wrap", "write", "ask", "benchmark", "cache", "drain", "import",
    "instrument", "load", "measure", "notify", "order", "profile", "pull", "rehearse", "rotate",
    "schedule", "take", "tell", "train", "announce", "capture", "compare", "confirm", "export",
    "bring", "retry", "invalidate", "review", "reject", "parse", "render", "inject", "tag",
];
/// Words that stand before an article and are no verbs.
#[rustfmt::skip]
pub const NOT_VERBS: &[&str] = &[
    "about", "across", "after", "all", "also", "and", "at", "because", "before", "behind", "both",
    "but", "by", "for", "from", "half", "here", "how", "if", "in", "inside", "just", "like", "not",
    "now", "of", "on", "once", "or", "over", "per", "since", "so", "then", "to", "today", "under",
    "until", "via", "what", "when", "where", "while", "why", "with", "within", "without", "done",
];
/// Words that begin a sentence which tells a piece of work.
#[rustfmt::skip]
pub const SEQUENCE: &[&str] = &[
    "first", "second", "third", "then", "next", "finally", "lastly", "afterwards", "after that",
    "separately", "meanwhile", "also", "one more", "don t forget", "remember to", "todo",
];

/// Words for work that is finished.
#[rustfmt::skip]
pub const DONE: &[&str] = &[
    "done", "finished", "completed", "complete", "merged", "shipped", "landed", "deployed",
    "erledigt", "fertig", "abgeschlossen", "hecho", "hecha", "completado", "completada",
    "terminado", "listo", "feito", "concluído", "concluída", "fait", "terminé", "terminée", "fatto",
    "completato", "klaar", "gotowe", "zrobione", "готово", "сделано", "выполнено", "完了", "済",
    "対応済み", "完了済み", "完成", "已完成", "완료",
];
/// What may come before such a word, as in `This is already done`.
#[rustfmt::skip]
pub const DONE_OPENINGS: &[&str] = &[
    "status", "state", "already", "this", "that", "what", "s", "is", "are", "was", "were", "been",
    "all", "x", "bereits", "schon", "ya", "já", "déjà", "già", "уже", "estado", "statut", "статус",
];
/// What may come after it, as in `Merged on Monday`.
#[rustfmt::skip]
pub const DONE_SEQUELS: &[&str] = &[
    "in", "on", "as", "last", "and", "so", "already", "yesterday", "today", "earlier", "monday",
    "tuesday", "wednesday", "thursday", "friday",
];
/// Words by which work that seems finished may not be.
#[rustfmt::skip]
pub const RESERVATIONS: &[&str] = &[
    "but", "except", "half", "partly", "partially", "mostly", "not", "yet", "dropped", "cancelled",
    "canceled", "skipped", "won t", "no longer", "deferred",
];
/// Words by which being finished is only a condition or an aim.
pub const CONDITIONS: &[&str] =
    &["once", "when", "after", "until", "if", "before", "must", "should", "means", "unless"];
/// Marks for work that is finished.
pub const DONE_MARKS: &[&str] = &["✅", "✔", "✓", "☑", "[x]", "[X]", "[DONE]", "[done]"];
/// Marks for work that is not.
pub const OPEN_MARKS: &[&str] = &["⬜", "🔲", "◻", "☐", "🚧", "⏳", "🔄", "🔜", "[ ]"];

/// Words shortly before a path whose file is only looked at.
#[rustfmt::skip]
pub const CITING: &[&str] = &[
    "see", "like", "follow", "following", "mirror", "mirrors", "mirroring", "pattern", "modelled",
    "modeled", "according", "described", "reference", "read", "reads", "run", "leave", "not", "t",
    "against", "reuse", "reusing", "using", "uses", "based", "already",
];
/// Words right after such a path.
pub const CITED: &[&str] = &["alone", "already", "stays", "unchanged", "untouched", "does"];
/// The documents beside a tool's list, which its tasks cite and do not change.
#[rustfmt::skip]
pub const PLAN_DOCUMENTS: &[&str] = &[
    "spec.md", "plan.md", "tasks.md", "research.md", "data-model.md", "quickstart.md",
    "proposal.md", "design.md", "requirements.md",
];

/// Words after which even a bare number is a task's id.
pub const WAITING: &[&str] =
    &["depends", "depend", "dependent", "blocked", "deps", "waits", "waiting"];
/// Words that also begin other things, as in `after 3 tries`.
pub const LOOSE_WAITING: &[&str] =
    &["after", "requires", "require", "needs", "once", "when", "until", "stacked"];
/// Words that turn a dependency into its opposite, or into a wish.
pub const HEDGES: &[&str] = &["no", "not", "may", "might", "optional", "optionally", "without"];
/// Signs of an order that is told in some other way.
pub const OTHER_ORDERS: &[&str] = &["→", "->", "─>", "►", "▶", "←", "blocks", "before", "then"];
/// Words that may follow the ids of what is waited for.
pub const FINISHING: &[&str] = &[
    "", "and", "is", "are", "has", "have", "must", "to", "through", "land", "lands", "landed",
    "merged", "done", "first", "only", "complete", "finished", "in",
];
/// Words by which a sentence says that tasks need no order.
pub const APART: &[&str] = &[
    "parallel",
    "independent",
    "concurrently",
    "alongside",
    "any order",
    "either order",
    "any time",
    "same time",
    "whenever",
];
