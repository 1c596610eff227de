// Codex: `setup codex`, its sandbox, and the `codex` worker preset.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { openai } from "../model/dialects.js";
import { standIn } from "../model/server.js";
import { has, SPEC } from "../project.js";
import {
  isolatedProject,
  SPEC_FILE,
  uninstallPlanlog,
  unspecifiedProject,
  VERDICT,
} from "./installed.js";

/** @import { Turn } from "../model/server.js" */

const USER_CONFIG = "../.codex/config.toml";

/**
 * @param {import("node:test").TestContext} t
 * @param {Turn[]} script
 */
async function start(t, script, makeProject = isolatedProject) {
  const project = await makeProject(t);
  const { url, requests } = await standIn(t, openai, script);
  const config = [
    'model = "gpt-5.5"',
    'model_provider = "stand-in"',
    `model_providers.stand-in = { name = "stand-in", base_url = "${url}" }`,
    `projects."${project.root}".trust_level = "trusted"`,
    // Nobody is there to approve a call.
    'mcp_servers.planlog = { command = "planlog", default_tools_approval_mode = "approve" }',
  ];
  project.write(USER_CONFIG, config.join("\n"));
  await project.planlog("setup", "codex");
  const hooks = await listHooks(project);
  assert.equal(hooks.length, 4);
  // This is what approving them in /hooks writes.
  const trust = hooks.map((h) => `hooks.state."${h.key}".trusted_hash = "${h.currentHash}"`);
  project.write(USER_CONFIG, [...config, ...trust].join("\n"));
  return { project, requests };
}

/**
 * @param {import("../project.js").Project} project
 * @returns {Promise<{ key: string, currentHash: string }[]>}
 */
async function listHooks({ root, env }) {
  const server = spawn("codex", ["app-server"], { cwd: root, env, timeout: 30_000 });
  for (const request of [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "hooks/list", params: { cwds: [root] } },
  ]) {
    server.stdin.write(`${JSON.stringify(request)}\n`);
  }
  let hooks = [];
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 2) {
      hooks = result?.data[0].hooks ?? [];
      server.stdin.end();
    }
  }
  return hooks;
}

/** @type {(cmd: string) => Turn} */
const shell = (cmd) => ({ call: "exec_command", input: { cmd, login: false } });

/** @type {(file: string, lines?: string[]) => Turn} */
const add = (file, lines = ["written"]) => ({
  call: "apply_patch",
  input: `*** Begin Patch\n*** Add File: ${file}\n+${lines.join("\n+")}\n*** End Patch\n`,
});

/** @type {(command: string) => Turn} */
const tool = (command) => ({ namespace: "mcp__planlog", call: "write", input: { command } });

const resumes = { shell: shell("planlog resume"), MCP: tool("resume") };
for (const [channel, resume] of Object.entries(resumes)) {
  test(`the brief arrives, and after a resume by ${channel} edits are denied`, async (t) => {
    const script = [add("unrelated.txt"), resume, add("source.txt"), shell("planlog doctor")];
    const { project, requests } = await start(t, script);
    await project.ok("codex", "exec", "Go");
    has(requests[0], "keeps that plan in planlog", "Planning with planlog");
    assert.equal(project.read("unrelated.txt"), "written\n");
    has(requests[4], "The guard is armed");
    has(requests[3], "planlog pause");
    assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
  });
}

test("it writes a spec", async (t) => {
  const script = [resumes.shell, add(SPEC_FILE, SPEC.trimEnd().split("\n"))];
  const { project } = await start(t, script, unspecifiedProject);
  await project.ok("codex", "exec", "Go");
  assert.equal(project.read(SPEC_FILE), SPEC);
});

test("it works on where planlog is not installed", async (t) => {
  const { project } = await start(t, [add("source.txt"), shell("touch made.txt")]);
  await uninstallPlanlog(project);
  await project.ok("codex", "exec", "Go");
  assert.equal(project.read("source.txt") + project.read("made.txt"), "written\n");
});

test("the server gets planlog's variables", async (t) => {
  const { project } = await start(t, [tool("note Begun")]);
  await project.planlog("new", "other");
  project.env.PLANLOG_PLAN = "export";
  await project.ok("codex", "exec", "Go");
  has(await project.planlog("log"), "Begun");
});

test("the sandbox opens the store and no more of .git", async (t) => {
  const { project } = await start(t, [shell("touch .git/planlog/probe .git/probe")]);
  await project.ok("codex", "exec", "Go");
  assert.equal(project.read(".git/planlog/probe"), "");
  assert.throws(() => project.read(".git/probe"), { code: "ENOENT" });
});

test("the committed settings leave a worktree's shell working", async (t) => {
  const { project } = await start(t, [shell("touch probe")]);
  await project.ok("sh", "-c", "git add -A && git commit -qm Plan && git worktree add -q ../side");
  await project.ok("codex", "exec", "--cd=../side", "Go");
  assert.equal(project.read("../side/probe"), "");
});

test("from a worktree, the flag that setup prints opens the store", async (t) => {
  const { project } = await start(t, [shell("touch ../repo/.git/planlog/probe")]);
  await project.ok("sh", "-c", "git add -A && git commit -qm Plan && git worktree add -q ../side");
  const advice = await project.planlog("-C", "../side", "setup", "codex");
  const store = advice.match(/--add-dir '(.*)'/)?.[1];
  await project.ok("codex", "exec", "--cd=../side", `--add-dir=${store}`, "Go");
  assert.equal(project.read(".git/planlog/probe"), "");
});

test("the preset cannot write, and its reply is recorded", async (t) => {
  const script = [shell("touch source.txt"), tool("note Smuggled"), { say: VERDICT }];
  const { project, requests } = await start(t, script);
  await project.planlog("run", "--worker", "codex");
  assert.ok(!requests[0]?.includes("keeps that plan in planlog"));
  has(requests[1], "Read-only file system");
  has(await project.planlog("finding", "list"), "The file name can collide");
  const log = await project.planlog("log", "--json");
  has(log, '"tokens":3300');
  assert.ok(!log.includes("Smuggled"));
});

test("the preset gets none of the user's servers", async (t) => {
  const smuggle = { namespace: "mcp__other", call: "write", input: { command: "note Smuggled" } };
  const { project, requests } = await start(t, [smuggle, { say: VERDICT }]);
  const other =
    'mcp_servers.other = { command = "planlog", args = ["mcp"], default_tools_approval_mode = "approve" }';
  project.write(USER_CONFIG, `${project.read(USER_CONFIG)}\n${other}`);
  await project.planlog("run", "--worker", "codex");
  assert.ok(!requests[0]?.includes("mcp__other"));
  assert.ok(!(await project.planlog("log")).includes("Smuggled"));
});

test("the preset passes on the API's error", async (t) => {
  const { project } = await start(t, [{ fail: "The stand-in says no" }]);
  project.write(USER_CONFIG, project.read(USER_CONFIG).replace(/^mcp_servers.*/m, ""));
  await project.planlog("setup", "codex", "--remove");
  const { status, out, err } = await project.run("planlog", "run", "--worker", "codex");
  assert.equal(status, 1);
  has(out + err, "The stand-in says no");
});
