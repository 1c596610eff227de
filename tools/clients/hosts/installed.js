// The agent programs: which versions, where they are installed, and a project that can run them.

import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { PLANLOG, Project, TARGET } from "../project.js";

export const PREFIX = join(TARGET, "hosts");
export const PACKAGES = new Map([
  ["claude", "@anthropic-ai/claude-code@2.1.358"],
  ["codex", "@openai/codex@0.177.4"],
  ["copilot", "@github/copilot@1.0.102"],
  ["gemini", "@google/gemini-cli@0.72.0"],
]);

export const SPEC_FILE = ".claude/plans/export/spec.md";

/** What a reviewer that finds one small flaw replies. */
export const VERDICT = JSON.stringify({
  findings: [{ id: "C1", finding: "The file name can collide", severity: "low" }],
  verdict: "PASS_WITH_NOTES",
});

/**
 * A project that has no plan, with the installed programs on PATH.
 * @param {import("node:test").TestContext} t
 */
export async function emptyProject(t) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "start these tests with hosts.js");
  const modules = join(PREFIX, "node_modules");
  // No install script was run, so Claude Code's binary is still in its platform's package.
  const claude = join(modules, `@anthropic-ai/claude-code-linux-${process.arch}`);
  return new Project(t, [claude, join(modules, ".bin")]);
}

/**
 * As {@link emptyProject}, with a plan that is at its challenge.
 * @param {import("node:test").TestContext} t
 */
export async function isolatedProject(t) {
  const project = await emptyProject(t);
  await project.reachChallenge();
  return project;
}

/**
 * As {@link emptyProject}, with a plan whose spec is still to be written.
 * @param {import("node:test").TestContext} t
 */
export async function unspecifiedProject(t) {
  const project = await emptyProject(t);
  await project.planlog("new", "export", "--summary", "Export orders", "--steps", "9");
  await project.planlog("complete", "--confidence", "0.9");
  return project;
}

/**
 * Takes planlog off the PATH that the hosts get.
 * @param {Project} project
 */
export async function uninstallPlanlog(project) {
  const folders = project.env.PATH?.split(delimiter) ?? [];
  project.env.PATH = folders.filter((folder) => folder !== dirname(PLANLOG)).join(delimiter);
  assert.equal((await project.run("sh", "-c", "planlog")).status, 127);
}
