// The timeline, and the plan as it was.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { has, Project, SOURCE } from "../../project.js";
import { SPEC_FILE } from "../example.js";
import { boxOf, exported, open, report, samePlace } from "../harness.js";

test("scrubbing shows the plan as it was", async (t) => {
  const { page, shows, visit } = await open(t, exported);
  await shows("#attention", "The log is intact", "1 open critical finding", "Amendments after");
  await shows("#standing", "2 open findings");

  await page.locator("#timeline").press("Home");
  await shows("#standing", "A triage");
  for (let n = 2; n <= 5; n++) await page.keyboard.press("ArrowRight");
  await shows("#standing", "A person's answer", "Rows are deleted before anyone");
  await shows("#head", "waiting", "as it was at event 5");
  await page.keyboard.press("PageDown");
  await shows("#event", "Answered regress");
  const sixth = JSON.parse(await exported.planlog("log", "--json"))[5].id;
  await page.waitForURL(({ hash }) => hash === `#event=${sixth.slice(0, 12)}`);

  const box = await boxOf(page.locator("#timeline"));
  await page.mouse.move(box.x + box.width / 2, box.y + 40);
  await page.mouse.down();
  await page.mouse.move(box.x - 10, box.y + 60, { steps: 4 });
  await shows("#event", "Created export");
  await page.mouse.move(box.x + box.width + 10, box.y, { steps: 4 });
  await page.mouse.up();
  await shows("#event", "Claimed W2");
  await page.click("#earlier");
  await shows("#moment", "In the past");
  await page.locator("#later").press("Enter");
  await page.locator("#later:focus[aria-disabled=true]").waitFor();

  for (const name of ["6", sixth]) {
    await visit(`#event=${name}`);
    await shows("#event", "Answered regress");
  }
  await visit("#event=5&view=changes");
  await shows("#changes", "No second version");
  await page.click("#spec-tab");
  assert.doesNotMatch(await page.innerText("#spec"), /Verification/);
  await page.click("#latest");
  await shows("#spec h2", "Verification");
});

test("a changed section names its finding, which leads to its causes", async (t) => {
  const { page, shows } = await open(t, exported);
  await page.click("#changes-tab");
  await shows(".change", "Summary", "The file's encoding is not stated");
  assert.deepEqual(await page.locator("ins mark").allTextContents(), ["UTF-8 "]);
  assert.equal(await page.locator(".change").count(), 1);

  await page.selectOption("#from", "1");
  const added = page.locator(".change", { hasText: "Verification" });
  has(await added.innerText(), "added", "Rows are deleted before anyone", "has been read back");
  await added.getByRole("link", { name: "F1" }).click();
  await shows("#findings .chain", "Recorded a verdict", "Answered regress", "fixing F1");

  await page.selectOption("#findings-status", "open");
  await page.fill("#findings-search", "SECOND run");
  await shows("#findings", "1 of 4 findings", "A second run");
});

test("after a merge and an undo, a section has the causes that blame gives", async (t) => {
  const project = new Project(t);
  const git = (/** @type {string} */ line) => project.ok("git", ...line.split(" "));
  const amend = async (/** @type {string} */ old, /** @type {string} */ fresh) => {
    project.write(SPEC_FILE, project.read(SPEC_FILE).replace(old, fresh));
    await project.planlog("save", "--note", `To say ${fresh}`);
  };
  await project.reachChallenge();
  await project.commit();
  await git("checkout -qb other");
  await amend("a CSV file", "a zip file");
  await project.commit();
  await git("checkout -q -");
  await amend("read back", "restored");
  await project.commit();
  await project.run("git", "merge", "other");
  await project.planlog("rebuild");
  await project.planlog("save", "--note", "Merged");
  await amend("Delete in batches", "Drop");
  await project.planlog("undo");
  await amend("Add the command", "Add a flag");

  const { page, shows } = await report(t, project, { hash: "#view=changes" });
  await shows("#changes", "1 of 4 sections", "Add a flag");
  assert.doesNotMatch(await page.innerText("#changes"), /Drop/);
  await page.selectOption("#from", "1");
  await shows("#changes", "3 of 4 sections");
  const [, ...blamed] = JSON.parse(await project.planlog("blame", "--json"));
  for (const { section, n, prompted_by } of blamed) {
    const change = page.locator(".change", { has: page.locator("h3", { hasText: section }) });
    const causes = await change.locator(".cause").allInnerTexts();
    assert.deepEqual(causes, [`Event ${n}: ${prompted_by}`]);
  }
});

test("a finding that was undone later is still itself at its own time", async (t) => {
  const project = new Project(t);
  await project.reachChallenge();
  for (const text of ["The first", "The second"]) {
    await project.planlog("finding", "add", text, "--severity", "critical");
    await project.planlog("undo", "--actor", "human:tester");
  }
  const { page, shows } = await report(t, project, { hash: "#event=7" });
  await shows("#standing", "The second");
  await shows("#attention", "The second");
  await page.locator("#attention").getByRole("link", { name: "Undone later" }).click();
  await shows("#findings details[open]", "The second");
});

test("a gate among many events can be clicked and paged to, and the timeline stays put", async (t) => {
  const project = new Project(t);
  const notes = async () => {
    for (let i = 0; i < 12; i++) await project.planlog("note", `Note ${i}`);
  };
  await project.reachChallenge();
  await notes();
  await project.planlog("verdict", join(SOURCE, "examples/verdict.md"));
  await notes();
  await project.planlog("report", "--out", "plan.html");
  for (const width of [1280, 390]) {
    const { page, shows } = await open(t, project, { width });
    const timeline = page.locator("#timeline");
    await timeline.scrollIntoViewIfNeeded();
    const [before, gate] = [await boxOf(timeline), await boxOf(timeline.locator(".gate"))];
    await page.mouse.click(before.x + 2, gate.y);
    await shows("#event", "Created export");
    samePlace((await boxOf(timeline)).y, before.y);
    await page.mouse.click(gate.x + gate.width, gate.y + gate.height / 2);
    await shows("#event", "Recorded a verdict");
    await shows("#standing", "A person's answer");
    samePlace((await boxOf(timeline)).y, before.y);

    await page.keyboard.press("Home");
    for (let turn = 0; turn < 4; turn++) await page.keyboard.press("PageDown");
    await shows("#moment", "17 / 29");
    samePlace((await boxOf(timeline)).y, before.y);
  }
});
