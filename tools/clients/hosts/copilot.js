// GitHub Copilot CLI: `setup copilot`, and Claude Code's hooks, which it runs too.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { anthropic } from "../model/dialects.js";
import { DUMMY_KEY, standIn } from "../model/server.js";
import { has, SPEC } from "../project.js";
import { isolatedProject, SPEC_FILE, uninstallPlanlog, unspecifiedProject } from "./installed.js";

/** @import { Turn } from "../model/server.js" */
/** @import { Project } from "../project.js" */

/**
 * @param {import("node:test").TestContext} t
 * @param {Project} project
 * @param {Turn[]} script
 */
async function converse(t, project, script) {
  const { url, requests } = await standIn(t, anthropic, script);
  Object.assign(project.env, {
    COPILOT_OFFLINE: "true",
    COPILOT_MODEL: "claude-sonnet-4-5",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
    COPILOT_PROVIDER_BASE_URL: url,
  });
  project.write("../.copilot/config.json", JSON.stringify({ trustedFolders: [project.root] }));
  const allowed = ["write", "shell", "planlog"].map((tool) => `--allow-tool=${tool}`);
  await project.ok("copilot", "--prompt=Go", ...allowed);
  return requests;
}

/** @type {(project: Project, file: string, file_text?: string) => Turn} */
const write = (project, file, file_text = "written\n") => ({
  call: "create",
  input: { path: join(project.root, file), file_text },
});

/** @type {(command: string) => Turn} */
const shell = (command) => ({ call: "bash", input: { command, description: "Run it" } });

/** @type {[string, string, Turn][]} */
const resumes = [
  ["copilot", "shell", shell("planlog resume")],
  ["copilot", "MCP", { call: "planlog-write", input: { command: "resume" } }],
  ["claude", "shell", shell("planlog resume")],
];
for (const [host, channel, resume] of resumes) {
  test(`setup ${host}: the brief arrives, and after a resume by ${channel} only the spec is written`, async (t) => {
    const project = await unspecifiedProject(t);
    await project.planlog("setup", host);
    const requests = await converse(t, project, [
      write(project, "unrelated.txt"),
      resume,
      write(project, "source.txt"),
      write(project, SPEC_FILE, SPEC),
      shell("planlog doctor"),
    ]);
    has(requests[0], "keeps that plan in planlog");
    assert.equal(project.read("unrelated.txt"), "written\n");
    has(requests[3], "planlog pause");
    assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
    assert.equal(project.read(SPEC_FILE), SPEC);
    has(requests[5], "The guard is armed");
  });
}

test("a gate is not answered from the shell when nobody can confirm it", async (t) => {
  const project = await isolatedProject(t);
  await project.planlog("finding", "add", "Rows are lost", "--severity", "critical");
  await project.planlog("setup", "copilot");
  await converse(t, project, [shell("planlog answer regress"), shell("planlog note Asked")]);
  assert.equal((await project.status()).state, "waiting");
  assert.equal((await project.lastEvent()).actor, "agent:copilot");
});

test("it works on where planlog is not installed", async (t) => {
  const project = await isolatedProject(t);
  await project.planlog("setup", "claude");
  await project.planlog("setup", "copilot");
  await uninstallPlanlog(project);
  await converse(t, project, [write(project, "source.txt"), shell("touch made.txt")]);
  assert.equal(project.read("source.txt") + project.read("made.txt"), "written\n");
});
