// Claude Code: the plugin, `setup claude`, and the `claude` worker preset.

import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { anthropic } from "../model/dialects.js";
import { DUMMY_KEY, standIn } from "../model/server.js";
import { has, SOURCE, SPEC } from "../project.js";
import {
  emptyProject,
  isolatedProject,
  SPEC_FILE,
  uninstallPlanlog,
  unspecifiedProject,
  VERDICT,
} from "./installed.js";

/** @import { Project } from "../project.js" */

const PLUGIN = join(SOURCE, "crates/hosts/plugin");

/**
 * @param {import("node:test").TestContext} t
 * @param {(project: Project) => import("../model/server.js").Script} script
 * @param {typeof isolatedProject} makeProject
 */
async function start(t, script, makeProject = isolatedProject) {
  const project = await makeProject(t);
  const { url, requests } = await standIn(t, anthropic, script(project));
  Object.assign(project.env, {
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });
  return { project, requests };
}

/** @type {(project: Project, file: string, content?: string) => import("../model/server.js").Turn} */
const write = (project, file, content = "written\n") => ({
  call: "Write",
  input: { file_path: join(project.root, file), content },
});

/** @type {(command: string) => import("../model/server.js").Turn} */
const shell = (command) => ({ call: "Bash", input: { command } });

/** @type {(...tools: string[]) => string[]} */
const allow = (...tools) => ["--permission-mode=default", `--allowedTools=${tools.join(",")}`];

/**
 * Runs one turn that begins in plan mode, and stands in for a person who allows whatever is asked,
 * and who accepts edits along with the plan. Gives the tools that the person was asked about.
 * @param {Project} project
 * @param {string[]} flags
 */
async function planAndApprove(project, ...flags) {
  const streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"];
  const asking = ["--permission-mode=plan", "--permission-prompt-tool=stdio"];
  const claude = project.converse("claude", "-p", ...streams, ...asking, ...flags);
  /** @param {object} message */
  const send = (message) => claude.stdin.write(`${JSON.stringify(message)}\n`);
  send({ type: "user", message: { role: "user", content: "Limit the logins" } });
  const asked = [];
  for await (const line of createInterface({ input: claude.stdout })) {
    const { type, request, request_id } = JSON.parse(line);
    if (type === "result") claude.stdin.end();
    if (type !== "control_request") continue;
    asked.push(request.tool_name);
    const updatedPermissions = [{ type: "setMode", mode: "acceptEdits", destination: "session" }];
    const response = { behavior: "allow", updatedInput: request.input, updatedPermissions };
    send({ type: "control_response", response: { subtype: "success", request_id, response } });
  }
  return asked;
}

const PLAN = `# Plan: Limit the login attempts

- [ ] Count attempts in \`src/limit.js\`
- [ ] Refuse the sixth in \`src/login.js\`
- [ ] Tell support
`;

/**
 * Plans, and then does two tasks: one before its tick, and one after it.
 * @type {(project: Project) => import("../model/server.js").Script}
 */
const planAndWork = (project) => {
  /** @param {string} request Claude Code names its plan's file in the first request. */
  const planFile = (request) => request.match(/\/[^\s"\\]*\/plans\/[\w-]+\.md/)?.[0];
  /** @type {(task: string) => (request: string) => import("../model/server.js").Turn} */
  const tick = (task) => (request) => ({
    call: "Edit",
    input: { file_path: planFile(request), old_string: `[ ] ${task}`, new_string: `[x] ${task}` },
  });
  return [
    (request) => ({ call: "Write", input: { file_path: planFile(request), content: PLAN } }),
    { call: "ExitPlanMode", input: {} },
    write(project, "src/limit.js", "export const attempts = new Map();\n"),
    tick("Count"),
    tick("Refuse"),
    write(project, "src/login.js", "export const mostAttempts = 5;\n"),
    write(project, "src/other.js", "export const window = 60;\n"),
  ];
};

test("an approved plan, its ticks and their code are recorded with no command", async (t) => {
  const { project, requests } = await start(t, planAndWork, emptyProject);
  await project.planlog("setup", "claude");
  assert.deepEqual(await planAndApprove(project), ["ExitPlanMode"]);
  has(requests[2], "planlog keeps this plan as limit-login-attempts");
  assert.equal(requests.length, 8);

  const ticked = PLAN.replace("[ ]", "[x]").replace("[ ]", "[x]");
  assert.equal(project.read(".claude/plans/limit-login-attempts/plan.md"), ticked);
  const log = await project.planlog("log");
  has(log, "a list of 3 tasks", "Count attempts", "Refuse the sixth", "agent:claude");
  t.diagnostic(log);
  /** @param {string} line */
  const taskOf = async (line) =>
    JSON.parse(await project.planlog("why", line, "--json")).origins[0];
  has((await taskOf("src/limit.js:1")).task, "Count attempts");
  has((await taskOf("src/login.js:1")).task, "Refuse the sixth");
  assert.equal((await taskOf("src/other.js:1")).unit, null);
  await project.planlog("verify");
});

test("the plugin keeps no plan in a repository that has none", async (t) => {
  const { project, requests } = await start(t, planAndWork, emptyProject);
  await planAndApprove(project, `--plugin-dir=${PLUGIN}`);
  assert.equal(requests.length, 8);
  assert.equal(await project.ok("git", "status", "--short"), "?? main.txt\n?? src/\n");
  assert.throws(() => project.read(".git/planlog"), { code: "ENOENT" });
});

test("the plugin and its marketplace validate", async (t) => {
  const { project } = await start(t, () => []);
  for (const folder of [PLUGIN, SOURCE]) {
    has(await project.ok("claude", "plugin", "validate", "--strict", folder), "Validation passed");
  }
  await project.ok("claude", "plugin", "marketplace", "add", SOURCE);
  await project.ok("claude", "plugin", "install", "planlog@planlog");
  has(await project.planlog("setup", "claude", "--dry-run"), "each hook will run twice");
});

test("/blueprint takes its arguments", async (t) => {
  const { project, requests } = await start(t, () => []);
  await project.ok("claude", "--plugin-dir", PLUGIN, "-p", "/blueprint login --challenge=team");
  has(requests[0], "Their arguments: login --challenge=team");
});

for (const way of ["plugin", "setup"]) {
  const tool = `mcp__${way === "plugin" ? "plugin_planlog_planlog" : "planlog"}__write`;
  const resumes = {
    shell: shell("planlog resume"),
    MCP: { call: tool, input: { command: "resume" } },
  };
  for (const [channel, resume] of Object.entries(resumes)) {
    test(`${way}: the brief arrives, and after a write by ${channel} edits are denied`, async (t) => {
      const { project, requests } = await start(t, (project) => [
        write(project, "unrelated.txt"),
        resume,
        write(project, "source.txt"),
      ]);
      if (way === "setup") await project.planlog("setup", "claude");
      const plugin = way === "plugin" ? [`--plugin-dir=${PLUGIN}`] : [];
      await project.ok("claude", "-p", "Go", ...plugin, ...allow("Write", "Bash", tool));
      has(requests[0], "keeps that plan in planlog", "Plan a change with planlog before");
      assert.equal(project.read("unrelated.txt"), "written\n");
      has(requests[3], "planlog pause");
      assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
    });
  }
}

for (const mode of ["default", "acceptEdits"]) {
  test(`in ${mode} mode it writes a spec, and nothing else under .claude`, async (t) => {
    const others = [".claude/settings.local.json", ".claude/plans/export/CLAUDE.md"];
    const { project } = await start(
      t,
      (project) => [write(project, SPEC_FILE, SPEC), ...others.map((file) => write(project, file))],
      unspecifiedProject,
    );
    await project.planlog("setup", "claude");
    await project.ok("claude", "-p", "Go", `--permission-mode=${mode}`);
    assert.equal(project.read(SPEC_FILE), SPEC);
    for (const file of others) assert.throws(() => project.read(file), { code: "ENOENT" });
  });
}

test("a worktree session submits the spec of a plan that is not committed", async (t) => {
  const submit = shell("planlog submit - --role author -p export < draft.md");
  const { project, requests } = await start(t, () => [submit], unspecifiedProject);
  project.write("draft.md", SPEC);
  await project.planlog("setup", "claude");
  await project.ok("sh", "-c", "git add draft.md .claude/settings.json && git commit -qm Start");
  await project.ok("claude", "-p", "Go", "--worktree=side", ...allow("Bash"));
  has(requests[0], "Send:  planlog submit - --role author -p export");
  assert.equal(project.read(SPEC_FILE), SPEC);
});

test("a forked session stays guarded, and doctor says so", async (t) => {
  const { project, requests } = await start(t, (project) => [
    shell("planlog resume"),
    { say: "Taken up." },
    write(project, "source.txt"),
    shell("planlog doctor"),
  ]);
  await project.planlog("setup", "claude");
  await project.ok("claude", "-p", "Go", ...allow("Bash"));
  await project.ok("claude", "-p", "On", "--continue", "--fork-session", ...allow("Write", "Bash"));
  assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
  has(requests[4], "planlog pause", "The guard is armed");
});

test("it works on where planlog is not installed", async (t) => {
  const { project } = await start(t, (project) => [
    write(project, "source.txt"),
    shell("touch made.txt"),
  ]);
  await project.planlog("setup", "claude");
  await uninstallPlanlog(project);
  await project.ok("claude", "-p", "Go", "--permission-mode=acceptEdits");
  assert.equal(project.read("source.txt") + project.read("made.txt"), "written\n");
});

test("a gate is not answered from the shell when nobody can confirm it", async (t) => {
  const { project, requests } = await start(t, () => [shell("planlog answer regress")]);
  await project.planlog("finding", "add", "Rows are lost", "--severity", "critical");
  await project.planlog("setup", "claude");
  await project.ok("claude", "-p", "Go", ...allow("Bash"));
  assert.equal(requests.length, 2);
  assert.equal((await project.status()).state, "waiting");
});

test("the preset cannot write, and its reply and cost are recorded", async (t) => {
  const { project, requests } = await start(t, (project) => [
    write(project, "source.txt"),
    { say: VERDICT },
  ]);
  await project.planlog("setup", "claude");
  await project.planlog("run", "--worker", "claude");
  /** @type {{ tools?: { name: string }[] }} */
  const { tools = [] } = JSON.parse(requests[0] ?? "");
  const harmless = ["Read", "Grep", "Glob", "DeferredToolPlaceholder"];
  const beyondReading = tools.filter(({ name }) => !harmless.includes(name));
  assert.deepEqual(beyondReading, []);
  assert.ok(!requests[0]?.includes("keeps that plan in planlog"));
  assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
  has(await project.planlog("finding", "list"), "The file name can collide");
  assert.match(await project.planlog("log", "--json"), /"cost_usd":0\.\d+,"tokens":2200/);
});

test("the preset's reply is recorded when the user has verbose output on", async (t) => {
  const { project } = await start(t, () => [{ say: VERDICT }]);
  project.write("../.claude/settings.json", JSON.stringify({ verbose: true, viewMode: "verbose" }));
  await project.planlog("run", "--worker", "claude");
  has(await project.planlog("finding", "list"), "The file name can collide");
});

test("the preset passes on the API's error", async (t) => {
  const { project } = await start(t, () => [{ fail: "The stand-in says no" }]);
  const { status, out, err } = await project.run("planlog", "run", "--worker", "claude");
  assert.equal(status, 1);
  has(out + err, "The stand-in says no");
});
