//! The vocabulary of plans. Each entry is spelt as a `Phrase` is.

/// Words of a title above the work.
#[rustfmt::skip]
pub const WORK_TITLES: &[&str] = &[
    "steps", "tasks", "plan", "implementation", "todo", "todos", "to do", "checklist", "phase",
    "phases", "work", "changes", "milestones", "tickets", "prs", "pull requests", "commits",
    "stages", "breakdown", "action items", "actions", "workstreams", "roadmap", "backlog", "edits",
    "sequence", "procedure", "ll do", "will do", "d do",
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
];
/// Words of a title above what tells the work in brief.
pub const OVERVIEW_TITLES: &[&str] = &["summary", "overview", "strategy", "files", "tl dr"];
/// Words that begin a title which asks or explains, and so is no task.
pub const REMARKS: &[&str] = &["what", "who", "where", "when", "if", "things", "open"];
/// Words by which a title says that what follows will not be done.
pub const DENIALS: &[&str] =
    &["not", "non", "won t", "out of", "future", "rejected", "alone", "parked"];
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
    "batch", "paso", "fase", "etapa", "étape", "schritt", "шаг", "этап", "步骤", "阶段", "ステップ",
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
    "upgrade", "use", "validate", "verify", "wire", "wrap", "write",
];

/// Words after which even a bare number is a task's id.
pub const WAITING: &[&str] = &["depends", "depend", "dependent", "blocked", "deps", "waits"];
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
];
