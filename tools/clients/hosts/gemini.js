// Gemini CLI: `setup gemini`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { google } from "../model/dialects.js";
import { DUMMY_KEY, standIn } from "../model/server.js";
import { has } from "../project.js";
import { isolatedProject } from "./installed.js";

/** @import { Turn } from "../model/server.js" */

/** @type {(file_path: string) => Turn} */
const write = (file_path) => ({ call: "write_file", input: { file_path, content: "written\n" } });

const notes = {
  shell: { call: "run_shell_command", input: { command: "planlog note Begun" } },
  MCP: { call: "mcp_planlog_write", input: { command: "note Begun" } },
};
for (const [channel, note] of Object.entries(notes)) {
  test(`the brief arrives, and after a write by ${channel} edits are denied`, async (t) => {
    const project = await isolatedProject(t);
    const script = [write("unrelated.txt"), note, write("source.txt")];
    const { url, requests } = await standIn(t, google, script);
    Object.assign(project.env, { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url });
    const settings = { security: { auth: { selectedType: "gemini-api-key" } } };
    project.write("../.gemini/settings.json", JSON.stringify(settings));
    const trusted = { [project.root]: "TRUST_FOLDER" };
    project.write("../.gemini/trustedFolders.json", JSON.stringify(trusted));
    await project.planlog("setup", "gemini");

    const allowed = `--allowed-tools=write_file,${note.call}`;
    await project.ok("gemini", "--model=gemini-2.5-flash", allowed, "--prompt=Go");
    has(requests[0], "keeps that plan in planlog", "Planning with planlog");
    assert.equal(project.read("unrelated.txt"), "written\n");
    has(await project.planlog("log"), "Begun");
    has(requests[3], "planlog pause");
    assert.throws(() => project.read("source.txt"), { code: "ENOENT" });
  });
}
