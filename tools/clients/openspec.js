// OpenSpec's own commands, on a change that planlog follows.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { has, PLANLOG, Project, SOURCE } from "./project.js";

const CHANGE = "openspec/changes/add-limits";

const PROPOSAL = `## Why
One client can use up the whole service, and everyone else then has to wait for it.

## What Changes
- Refuse a client's requests above a limit.
`;
const DELTA = `## ADDED Requirements

### Requirement: Request limit
The service SHALL refuse a client's requests above 100 a minute.

#### Scenario: Too many requests
- **WHEN** a client sends its 101st request in a minute
- **THEN** the service refuses it
`;
const DESIGN = `## Decisions

### Counting
**Decision**: Count in memory
**Rationale**: There is one server.
`;
const TASKS = `## 1. Limits
- [ ] 1.1 Refuse requests in \`src/limit.js\`
- [ ] 1.2 Log each refusal
- [ ] 1.3 Document the limit
`;

/** @param {import("node:test").TestContext} t */
async function followChange(t) {
  const project = new Project(t, [join(SOURCE, "tools/clients/node_modules/.bin")]);
  Object.assign(project.env, {
    OPENSPEC_TELEMETRY: "0",
    DO_NOT_TRACK: "1",
    OPENSPEC_NO_UPDATE_CHECK: "1",
  });
  await project.ok("openspec", "init", "--tools", "none");
  await project.ok("openspec", "new", "change", "add-limits");
  project.write(`${CHANGE}/proposal.md`, PROPOSAL);
  project.write(`${CHANGE}/specs/limits/spec.md`, DELTA);
  project.write(`${CHANGE}/design.md`, DESIGN);
  project.write(`${CHANGE}/tasks.md`, TASKS);
  has(await project.planlog("import"), "1 plan (openspec): 0 of 3 tasks done, 1 decision");
  return project;
}

/** @param {Project} project */
async function commit(project) {
  await project.ok("git", "add", "-A");
  await project.ok("git", "commit", "-qm", "work");
}

for (const isCommitted of [true, false]) {
  const which = isCommitted ? "that git has" : "that was never committed";
  test(`OpenSpec lists, validates and archives a followed change ${which}`, async (t) => {
    const project = await followChange(t);
    if (isCommitted) await commit(project);
    await project.planlog("unit", "claim", "1.1");
    project.write("src/limit.js", "export const refuses = (count) => count > 100;\n");
    await project.planlog("unit", "done", "1.1");
    const tasks = `${CHANGE}/tasks.md`;
    project.write(tasks, project.read(tasks).replace("[ ] 1.2", "[x] 1.2"));

    const { changes } = JSON.parse(await project.ok("openspec", "list", "--json"));
    assert.equal(changes.length, 1);
    const [{ name, completedTasks, totalTasks }] = changes;
    assert.deepEqual([name, completedTasks, totalTasks], ["add-limits", 2, 3]);
    await project.ok("openspec", "validate", "add-limits", "--strict");
    const before = await project.planlog("log");

    await project.ok("openspec", "archive", "add-limits", "--yes");
    assert.ok(!fs.existsSync(join(project.root, CHANGE)));
    has(project.read("openspec/specs/limits/spec.md"), "Request limit");
    const verified = await project.run(PLANLOG, "verify");
    assert.deepEqual([verified.status, verified.err], [0, ""], verified.out);
    assert.equal((await project.status()).state, "archived");
    assert.equal(await project.planlog("log", "-p", "add-limits"), before);

    await project.planlog("import");
    has(await project.planlog("log", "-p", "add-limits"), before, "Log each refusal", "Archived");
    has(await project.planlog("audit"), "archived with 1 open task", "Document the limit");
    has(await project.planlog("why", "src/limit.js:1"), "-add-limits", "1.1");
    await commit(project);
    await project.planlog("verify", ...(isCommitted ? ["--since", "HEAD~"] : []));
    await project.ok("openspec", "validate", "--all");
  });
}
