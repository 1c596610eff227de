// The work as it stands, the code that came of it, and the workflows that have pages of their own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { has, Project, SPEC } from "../../project.js";
import { checklist, SPEC_FILE } from "../example.js";
import { exported, open, report } from "../harness.js";

const WORK = `${SPEC.slice(0, SPEC.indexOf("| ID"))}
| ID | Description | Files | Dependencies | Verification |
|---|---|---|---|---|
| W1 | Select old orders | \`src/orders.rs\` | None | \`test -s src/orders.rs\` |
| W2 | Write the CSV file | \`src/export.rs\` | None | |
| W3 | Compress it | \`src/export.rs\` | None | |
| W4 | Add the command | \`src/main.rs\` | W1, W2 | \`cargo test\` |
`;

/** Takes a plan with this spec to its execution. @param {Project} project */
async function reachExecution(project, spec = WORK) {
  await project.commit();
  await project.reachChallenge(spec);
  for (const stage of ["challenge", "edge_cases", "premortem", "review", "test"]) {
    await project.planlog("skip", stage, "--reason", "Only the work matters here");
  }
}

test("each unit says who has it, what it waits for, or why it failed", async (t) => {
  const project = new Project(t);
  await reachExecution(project);
  await project.planlog("unit", "claim", "W1", "--actor", "agent:first");
  await project.run("planlog", "unit", "done", "W1", "--check", "--actor", "agent:first");
  await project.planlog(
    "unit",
    "fail",
    "W1",
    "--reason",
    "No such table",
    "--actor",
    "agent:first",
  );
  await project.planlog("unit", "claim", "W2", "--actor", "agent:second");

  const { page, shows } = await report(t, project);
  await shows("#attention", "1 failed unit", "No such table", "Marked as failed by agent:first");
  await shows("#under-way", "Held by agent:second");
  await page.locator("#attention").getByRole("link", { name: "W1" }).click();
  await shows("#unit-W1:focus", "failed", "No such table", "Failed: test -s src/orders.rs");
  await page.locator("#unit-W1").getByRole("link", { name: "event" }).click();
  await shows("#event", "Gave up on W1");
  await page.evaluate("history.back()");
  await shows("#unit-W3", "Waits for W2, which is changing src/export.rs");
  await shows("#unit-W4", "Waits for W1, W2", "Not run: cargo test");
  assert.equal(await page.locator(".unit.critical").count(), 2);
  await page.click("#earlier");
  await page.selectOption("#work-status", "ready");
  assert.deepEqual(await page.locator("#work .label").allInnerTexts(), ["W2", "W3"]);

  // The same report, as it would be if it had been made three hours later.
  const later = new Date(Date.now() + 3 * 3_600_000 + 1000).toISOString();
  project.write("later.html", project.read("plan.html").replace(/(?<="read_at":")[^"]+/, later));
  const stalled = await open(t, project, { file: "later.html" });
  await stalled.shows("#attention", "1 stalled unit", "agent:second", "no event for 3 hours");
});

test("work on another branch is shown with that branch, and without its path", async (t) => {
  const project = new Project(t);
  await reachExecution(project);
  await project.commit();
  await project.ok("git", "worktree", "add", "-q", "-b", "csv", "../worker");
  const there = (/** @type {string[]} */ ...args) =>
    project.planlog("-C", "../worker", "unit", ...args, "--actor", "agent:far");
  await there("claim", "W1");
  await there("done", "W1");
  await there("claim", "W2");

  const { shows } = await report(t, project, { hash: "#view=work" });
  await shows("#unit-W1", "Finished by agent:far in branch csv", "not merged here");
  await shows("#unit-W2", "Held by agent:far in branch csv");
  await shows("#unit-W3", "Waits for W2");
  await shows("#unit-W4", "Waits for W1 to be merged, W2");
  assert.ok(!project.read("plan.html").includes(project.home));
});

test("units that cannot be read are not said to be absent", async (t) => {
  const project = new Project(t);
  const broken = SPEC.replace("W2, W3", "W2, W9");
  await project.reachChallenge();
  project.write(SPEC_FILE, broken);
  await project.planlog("save");
  const done = { status: "complete", confidence: 0.9 };
  const state = { name: "old", current_stage: 3, stages: { describe: done, specify: done } };
  project.write(".claude/plans/old/state.json", JSON.stringify(state));
  project.write(".claude/plans/old/spec.md", broken);
  await project.planlog("import");

  const { shows, visit } = await report(t, project);
  for (const plan of ["export", "old"]) {
    await visit(`#plan=${plan}`);
    await shows("#attention", "The units cannot be read", "W9");
    await visit(`#plan=${plan}&view=work`);
    await shows("#work .notice", "cannot be read", "W9");
  }
});

test("a file leads to the decisions that `why` gives for it", async (t) => {
  const { page, shows } = await open(t, exported, { hash: "#view=work" });
  await shows("#unit-W1", "Finished by agent:first", "src/orders.rs new +1");
  await page.locator("#unit-W1").getByRole("link", { name: "src/orders.rs" }).click();
  await shows("#files details[open]", "Select old orders", "Seven years", "Tax law asks for that");
  const [{ decisions }] = JSON.parse(
    await exported.planlog("why", "src/orders.rs", "--json"),
  ).origins;
  const links = page.locator("#files").getByRole("link", { name: /^D\d/ });
  assert.deepEqual(await links.allInnerTexts(), decisions);
  await shows("#unasked", "Skipped the stage review", "This is only an example", "F1 as fixed");
  await shows("#criteria", "No verifier has checked these", "read back unchanged");
  await links.first().click();
  await shows("#decisions summary:focus", "Age of an old order");
});

test("a check and each criterion have their results", async (t) => {
  const project = new Project(t);
  await reachExecution(project, WORK.slice(0, WORK.indexOf("| W2")));
  await project.planlog("decide", "Greeting", "--chosen", "In main.txt", "--reason", "It is short");
  await project.planlog("unit", "claim", "W1");
  project.write("src/orders.rs", "fn old() {}\n");
  project.write("main.txt", "changed\n");
  await project.planlog("unit", "done", "W1", "--check", "--note", "Uses the index");
  const criteria = [
    { id: "SC1", result: "met", evidence: "The round trip passes" },
    { id: "SC2", result: "unmet", evidence: "A young order went too" },
  ];
  project.write("../reply.json", JSON.stringify({ criteria, findings: [] }));
  await project.planlog("submit", "../reply.json", "--role", "verifier");

  const { page, shows } = await report(t, project);
  await shows("#attention", "Success criteria not shown to be met (1)", "No order younger");
  await shows("#attention", "A young order went too");
  await page.locator("#attention").getByRole("link", { name: "SC2" }).click();
  await shows("#criteria:focus", "A young order went too");
  await page.click("#work-tab");
  await shows("#unit-W1", "Passed: test -s", "Uses the index", "main.txt +1 △ not among");
  await page.click("#code-tab");
  await page.click("#file-main\\.txt");
  await shows("#files details[open]", "Decided about this work", "In main.txt");
  const [first, second] = await page.locator("#criteria .unit-row").allInnerTexts();
  has(first, "✓ met", "The round trip passes");
  has(second, "✕ unmet", "A young order went too");
  await page.click("#earlier");
  await shows("#criteria", "No verifier");
});

test("a checklist opens on its progress and its next task", async (t) => {
  const project = new Project(t);
  await checklist(project);
  const { page, shows } = await report(t, project);
  await shows("#standing", "3 of 5 tasks done");
  await shows("#under-way", "Ready to start", "Load-test it");
  assert.equal(await page.locator(".rail").count(), 0);
  const heightOf = (/** @type {string} */ area) =>
    page
      .locator(`#timeline ${area}`)
      .evaluate((path) => /** @type {SVGPathElement} */ (path).getBBox().height);
  assert.equal(
    Math.round((5 * (await heightOf(".tasks-done"))) / (await heightOf(".tasks-all"))),
    3,
  );

  await page.click("#spec-tab");
  const ticks = () => page.locator("#spec input:checked").count();
  assert.equal(await ticks(), 3);
  await page.click("#earlier");
  assert.equal(await ticks(), 2);
  await page.click("#work-tab");
  await shows("#work", "2 of 5 tasks done", "src/limit.rs new +1");
  await shows("#work .unit-row:last-child", "Waits for 4 “Load-test it”");
});

test("a project has a lane for each phase, and says what blocks it", async (t) => {
  const project = new Project(t);
  const reach = (/** @type {string} */ phase, /** @type {string[]} */ ...status) =>
    project.planlog(
      "shipyard",
      "state-write",
      "--phase",
      phase,
      "--position",
      "Work",
      "--status",
      ...status,
    );
  await project.planlog("new", "shipyard", "--workflow", "phases");
  project.write(
    ".shipyard/ROADMAP.md",
    "## Phase 1: Storage\n\n## Phase 2: Search\n\n## Phase 3: Sync\n",
  );
  await project.planlog("save");
  await reach("1", "building");
  await reach("2", "building");
  await reach("2", "blocked", "--blocker", "No licence for the index");

  const { page, shows } = await report(t, project);
  const lanes = await page.locator("#timeline .lane title").allTextContents();
  assert.deepEqual(lanes, ["1. Storage", "2. Search", "3. Sync"]);
  const bars = page.locator("#timeline .span");
  assert.equal(
    new Set(await bars.evaluateAll((all) => all.map((bar) => bar.getAttribute("y1")))).size,
    2,
  );
  await shows("#head", "blocked");
  await shows("#standing", "No licence for the index", "✓ 1. Storage", "→ 2. Search");
  await page.click("#earlier");
  await shows("#standing", "Phase 2 to be built");
});

test("an imported finding with no status is not listed as resolved", async (t) => {
  const project = new Project(t);
  const findings = `# Findings

| ID | Finding | Severity | Status |
|---|---|---|---|
| A1 | The lock is never freed | high | fixed |
| A2 | The cache has no limit | high | |
`;
  const stages = { describe: { status: "complete" }, execute: { status: "complete" } };
  project.write(".claude/plans/old/state.json", JSON.stringify({ name: "old", stages }));
  project.write(".claude/plans/old/adversarial.md", findings);
  await project.planlog("import");

  const { page, shows } = await report(t, project, { hash: "#view=findings&status=resolved" });
  await shows("#findings", "1 of 2 findings", "The lock is never freed");
  await page.selectOption("#findings-status", "unknown");
  await shows("#findings", "1 of 2 findings", "The cache has no limit", "status unknown");
});
