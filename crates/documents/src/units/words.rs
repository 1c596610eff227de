//! The vocabulary of fields, paths and dependencies. Each entry is spelt as a `Phrase` is.

/// Labels of what a unit waits for.
pub const DEPENDENCIES: &[&str] = &[
    "dependencies",
    "dependency",
    "depends",
    "dependson",
    "deps",
    "dep",
    "blocked by",
    "blockedby",
    "requires",
    "prerequisites",
    "prerequisite",
    "prereqs",
    "predecessors",
    "waits for",
    "dependent on",
    "depende",
    "dependencias",
    "dependências",
    "dépend",
    "dépendances",
    "dipende",
    "dipendenze",
    "abhängig",
    "abhängigkeiten",
    "зависит",
    "зависимости",
    "依赖",
    "依赖于",
    "依賴",
    "依存",
    "依存関係",
    "의존성",
];
/// Labels of what waits for a unit.
pub const BLOCKS: &[&str] = &["blocks", "unblocks", "required by"];
/// Labels of a unit's time.
pub const ESTIMATES: &[&str] = &[
    "estimate",
    "est",
    "est time",
    "estimated time",
    "time",
    "duration",
    "minutes",
    "estimate minutes",
    "hours",
];
/// Labels of the command that verifies a unit.
pub const CHECKS: &[&str] =
    &["verification", "verify", "check", "verification command", "check command"];
/// Labels of a unit's size.
pub const COMPLEXITY: &[&str] = &["complexity", "size", "effort"];
/// Labels of a unit's files.
pub const FILES: &[&str] = &[
    "files",
    "file",
    "paths",
    "touches",
    "archivos",
    "arquivos",
    "fichiers",
    "dateien",
    "файлы",
    "文件",
    "ファイル",
    "파일",
];
/// What may come before the main word of a label, as in `New files`.
pub const QUALIFIERS: &[&str] = &[
    "est",
    "estimated",
    "new",
    "target",
    "affected",
    "modified",
    "changed",
    "owned",
    "test",
    "source",
    "key",
];
/// Labels of a number that is no unit's id.
pub const COUNTS: &[&str] = &[
    "priority",
    "phase",
    "wave",
    "batch",
    "level",
    "tier",
    "order",
    "points",
    "story points",
    "tests",
    "lines",
    "risk",
    "version",
    "step",
    "requirements",
    "issue",
    "count",
];

/// Says what a unit does to a file that it owns.
pub const FILE_ACTIONS: &[&str] = &[
    "create", "creates", "created", "new", "add", "adds", "added", "modify", "modifies",
    "modified", "update", "updates", "updated", "edit", "edits", "change", "changes", "changed",
    "extend", "rewrite", "replace", "delete", "deletes", "deleted", "remove", "removed", "rename",
    "move", "test", "tests",
];
/// Says that a unit only looks at a file.
pub const FILE_READINGS: &[&str] = &[
    "read",
    "reads",
    "read only",
    "readonly",
    "reference",
    "references",
    "reference only",
    "ref",
    "see",
    "see also",
    "context",
    "input",
    "inputs",
    "unchanged",
    "do not modify",
    "do not touch",
    "not modified",
];
/// What may stand before or between paths.
pub const PATH_LINKS: &[&str] = &["", "and", "or", "to", "the", "plus", "also", "file", "files"];
/// Files whose names have no extension.
pub const BARE_FILES: &[&str] = &[
    "Makefile",
    "Dockerfile",
    "Containerfile",
    "Justfile",
    "justfile",
    "Gemfile",
    "Rakefile",
    "Procfile",
    "Jenkinsfile",
    "Vagrantfile",
    "Caddyfile",
    "Brewfile",
    "Pipfile",
    "LICENSE",
    "NOTICE",
    "README",
    "CHANGELOG",
    "CODEOWNERS",
    "DESCRIPTION",
    "NAMESPACE",
    "Podfile",
    "Fastfile",
    "VERSION",
    "BUILD",
    "WORKSPACE",
];
/// Words that have the shape of a path, in lower case.
#[rustfmt::skip]
pub const NOT_FILES: &[&str] = &[
    "e.g", "i.e", "n/a", "and/or", "ci/cd", "node.js", "next.js", "vue.js", "nuxt.js", "three.js",
    "d3.js", "chart.js", "day.js", "moment.js", "express.js", "react.js", "alpine.js",
    "process.env", "console.log",
];
/// The endings by which a name with no folder is told from code such as `path.join`.
#[rustfmt::skip]
pub const EXTENSIONS: &[&str] = &[
    "astro", "bat", "bazel", "bzl", "c", "cabal", "cc", "cfg", "cjs", "clj", "cmake", "conf", "cpp",
    "cs", "csproj", "css", "csv", "dart", "elm", "entitlements", "erb", "erl", "ex", "example",
    "exs", "gd", "gemspec", "glsl", "go", "gradle", "graphql", "h", "hcl", "heex", "hpp", "hs",
    "html", "ini", "ino", "ipynb", "j2", "java", "jl", "js", "json", "jsonc", "jsx", "kt", "kts",
    "ld", "lock", "lua", "md", "mdx", "mjs", "mk", "ml", "mod", "nix", "php", "pl", "plist", "png",
    "prisma", "properties", "proto", "ps1", "py", "qmd", "rake", "rb", "rs", "rst", "scala", "scss",
    "sh", "sln", "sol", "sql", "sum", "svelte", "svg", "swift", "tex", "tf", "tfvars", "toml",
    "tres", "ts", "tscn", "tsx", "txt", "vue", "webmanifest", "wgsl", "xaml", "xcconfig", "xml",
    "yaml", "yml", "zig", "cshtml", "razor", "deb", "dmg", "exe", "msi", "rpm",
];

/// Says that a field is empty.
pub const NOTHING: &[&str] = &[
    "none",
    "nothing",
    "no",
    "n a",
    "na",
    "nil",
    "null",
    "independent",
    "standalone",
    "not applicable",
    "ninguna",
    "ninguno",
    "nenhuma",
    "nenhum",
    "aucune",
    "aucun",
    "nessuna",
    "keine",
    "нет",
    "无",
    "無",
    "なし",
    "없음",
];
/// What a unit is called before its number.
pub const UNIT_NOUNS: &[&str] = &[
    "task",
    "tasks",
    "unit",
    "units",
    "wu",
    "wus",
    "tarea",
    "tarefa",
    "tâche",
    "aufgabe",
    "задача",
    "задачи",
    "任务",
    "任務",
    "タスク",
    "작업",
];
/// Words by which a sentence puts units in order.
pub const ORDERING: &[&str] =
    &["depends", "depend", "after", "before", "requires", "blocks", "blocked", "waits", "then"];
/// Words by which a sentence says that units need no order.
pub const UNORDERED: &[&str] =
    &["parallel", "independent", "independently", "concurrently", "alongside", "parallelizable"];
/// Names of a group of units that run together.
pub const GROUPS: &[&str] = &["batch", "wave", "phase", "level"];
