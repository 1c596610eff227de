// Claude Code: the plugin, `setup claude`, and the `claude` worker preset.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { anthropic } from "../model/dialects.js";
import { DUMMY_KEY, standIn } from "../model/server.js";
import { has, SOURCE } from "../project.js";
import { isolatedProject, VERDICT } from "./installed.js";

/** @import { Project } from "../project.js" */

const PLUGIN = join(SOURCE, "tools/plugin");

/**
 * @param {import("node:test").TestContext} t
 * @param {(project: Project) => import("../model/server.js").Turn[]} script
 */
async function start(t, script) {
  const project = await isolatedProject(t);
  const { url, requests } = await standIn(t, anthropic, script(project));
  Object.assign(project.env, {
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });
  return { project, requests };
}

/** @type {(project: Project, file: string) => import("../model/server.js").Turn} */
const write = (project, file) => ({
  call: "Write",
  input: { file_path: join(project.root, file), content: "written\n" },
});

/** @type {(command: string) => import("../model/server.js").Turn} */
const shell = (command) => ({ call: "Bash", input: { command } });

/** @type {(...tools: string[]) => string[]} */
const allow = (...tools) => ["--permission-mode=default", `--allowedTools=${tools.join(",")}`];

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

test("the preset passes on the API's error", async (t) => {
  const { project } = await start(t, () => [{ fail: "The stand-in says no" }]);
  const { status, out, err } = await project.run("planlog", "run", "--worker", "claude");
  assert.equal(status, 1);
  has(out + err, "The stand-in says no");
});
