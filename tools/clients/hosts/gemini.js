// Gemini CLI: `setup gemini`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { google } from "../model/dialects.js";
import { DUMMY_KEY, standIn } from "../model/server.js";
import { has, SPEC } from "../project.js";
import { isolatedProject, SPEC_FILE, uninstallPlanlog, unspecifiedProject } from "./installed.js";

/** @import { Turn } from "../model/server.js" */

/**
 * Runs a turn in which edits need no approval, and nor do planlog's tool and the shell.
 * @param {import("node:test").TestContext} t
 * @param {import("../project.js").Project} project
 * @param {Turn[]} script
 */
async function converse(t, project, script) {
  const { url, requests } = await standIn(t, google, script);
  Object.assign(project.env, { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url });
  const settings = { security: { auth: { selectedType: "gemini-api-key" } } };
  project.write("../.gemini/settings.json", JSON.stringify(settings));
  const trusted = { [project.root]: "TRUST_FOLDER" };
  project.write("../.gemini/trustedFolders.json", JSON.stringify(trusted));
  const allowed = [
    "--approval-mode=auto_edit",
    "--allowed-tools=run_shell_command,mcp_planlog_write",
  ];
  await project.ok("gemini", "--model=gemini-2.5-flash", ...allowed, "--prompt=Go");
  return requests;
}

/** @type {(file_path: string, content?: string) => Turn} */
const write = (file_path, content = "written\n") => ({
  call: "write_file",
  input: { file_path, content },
});

/** @type {(command: string) => Turn} */
const shell = (command) => ({ call: "run_shell_command", input: { command } });

const resumes = {
  shell: shell("planlog resume"),
  MCP: { call: "mcp_planlog_write", input: { command: "resume" } },
};
for (const [channel, resume] of Object.entries(resumes)) {
  test(`the brief arrives, and after a resume by ${channel} edits are denied`, async (t) => {
    const project = await isolatedProject(t);
    await project.planlog("setup", "gemini");
    const script = [write("unrelated.txt"), resume, write("source.txt"), shell("planlog doctor")];
    const requests = await converse(t, project, script);
    has(requests[0], "keeps that plan in planlog", "Planning with planlog");
    assert.equal(project.read("unrelated.txt"), "written\n");
    has(requests[3], "planlog pause");
    assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
    has(requests[4], "The guard is armed");
  });
}

test("it writes a spec, and edits it by its bare name", async (t) => {
  const project = await unspecifiedProject(t);
  await project.planlog("setup", "gemini");
  const input = {
    file_path: "spec.md",
    instruction: "Title",
    old_string: "Draft\n",
    new_string: "",
  };
  const replace = { call: "replace", input };
  await converse(t, project, [resumes.shell, write(SPEC_FILE, `Draft\n${SPEC}`), replace]);
  assert.equal(project.read(SPEC_FILE), SPEC);
});

test("a gate is not answered from the shell, and the turn goes on", async (t) => {
  const project = await isolatedProject(t);
  await project.planlog("finding", "add", "Rows are lost", "--severity", "critical");
  await project.planlog("setup", "gemini");
  const requests = await converse(t, project, [shell("planlog answer regress")]);
  has(requests[1], "a person's decision");
  assert.equal((await project.status()).state, "waiting");
});

test("it works on where planlog is not installed", async (t) => {
  const project = await isolatedProject(t);
  await project.planlog("setup", "gemini");
  await uninstallPlanlog(project);
  await converse(t, project, [write("source.txt"), shell("touch made.txt")]);
  assert.equal(project.read("source.txt") + project.read("made.txt"), "written\n");
});
