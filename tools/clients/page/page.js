// The report, driven in a browser. Any console message or request for another file fails a test.

import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { has, PLANLOG, Project, SPEC } from "../project.js";
import { launch } from "./browser.js";
import { example, SPEC_FILE } from "./example.js";

const browser = await launch();
after(() => browser.close());

/** @param {Project} project */
async function open(project, hash = "", width = 1200, file = "plan.html") {
  const url = pathToFileURL(join(project.root, file)).href;
  const page = await browser.newPage({ viewport: { width, height: 900 } });
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(`${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  project.atEnd(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + hash);
  /** Waits until an element holds each of some texts. */
  const shows = async (/** @type {string} */ selector, /** @type {string[]} */ ...texts) => {
    for (const hasText of texts) await page.locator(selector, { hasText }).first().waitFor();
  };
  return { page, shows };
}

/** @param {import("node:test").TestContext} t */
async function exampleReport(t) {
  const project = new Project(t);
  await example(project);
  await project.planlog("report", "--out", "plan.html");
  return project;
}

test("scrubbing shows the plan as it was", async (t) => {
  const project = await exampleReport(t);
  const { page, shows } = await open(project);
  await shows("#attention", "The chain verifies", "1 open critical finding", "Amendments after");
  await shows("#standing", "2 open findings");
  await shows("#spec h2", "Verification");

  await page.locator("#timeline").press("Home");
  await shows("#standing", "A triage");
  for (let n = 2; n <= 5; n++) await page.keyboard.press("ArrowRight");
  await shows("#standing", "A person's answer", "Rows are deleted before anyone");
  await shows("#head", "waiting", "revision 1", "As it was at event 5");
  assert.doesNotMatch(await page.innerText("#spec"), /Verification/);
  await page.keyboard.press("PageDown");
  await shows("#event", "Answered regress");
  const sixth = JSON.parse(await project.planlog("log", "--json"))[5].id;
  await page.waitForURL((url) => url.hash === `#event=${sixth.slice(0, 12)}`);

  const box = await page.locator("#timeline").boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + box.width / 2, box.y + 40);
  await page.mouse.down();
  await page.mouse.move(box.x - 10, box.y + 60, { steps: 4 });
  await shows("#event", "Created export");
  await page.mouse.move(box.x + box.width + 10, box.y, { steps: 4 });
  await page.mouse.up();
  await shows("#event", "Claimed W2");
  await page.click("#earlier");
  await shows("#head", "As it was");
  await page.locator("#later").press("Enter");
  await page.locator("#later:focus[aria-disabled=true]").waitFor();

  for (const name of ["6", sixth]) {
    await (await open(project, `#event=${name}`)).shows("#event", "Answered regress");
  }
  await (await open(project, "#event=99")).shows("#head", "no event 99");
  await (await open(project, "#event=5&view=changes")).shows("#changes", "No second version");
});

test("a changed section names its finding, which leads to its causes", async (t) => {
  const { page, shows } = await open(await exampleReport(t));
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
  await page.click("#work-tab");
  await shows(".unit.critical", "agent:second");
  assert.deepEqual(await page.locator(".unit.critical .id").allTextContents(), ["W1", "W2", "W4"]);
  await page.click("#findings-tab");
  await shows("#findings", "1 of 4 findings", "A second run");
});

test("after a merge and an undo, a section has the causes that blame gives", async (t) => {
  const project = new Project(t);
  const git = (/** @type {string} */ line) => project.ok("git", ...line.split(" "));
  const commit = () => git("add -A").then(() => git("commit -qm Plan"));
  const amend = async (/** @type {string} */ old, /** @type {string} */ fresh) => {
    project.write(SPEC_FILE, project.read(SPEC_FILE).replace(old, fresh));
    await project.planlog("save", "--note", `To say ${fresh}`);
  };
  await project.reachChallenge();
  await commit();
  await git("checkout -qb other");
  await amend("a CSV file", "a zip file");
  await commit();
  await git("checkout -q -");
  await amend("read back", "restored");
  await commit();
  await project.run("git", "merge", "other");
  await project.planlog("rebuild");
  await project.planlog("save", "--note", "Merged");
  await amend("Delete in batches", "Drop");
  await project.planlog("undo");
  await amend("Add the command", "Add a flag");
  await project.planlog("report", "--out", "plan.html");

  const { page, shows } = await open(project, "#view=changes");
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
  await project.planlog("report", "--out", "plan.html");
  const { page, shows } = await open(project, "#event=7");
  await shows("#standing", "The second");
  await shows("#attention", "The second");
  await page.locator("#attention").getByRole("link", { name: "Undone later" }).click();
  await shows("#findings details[open]", "The second");
});

test("hostile text stays text", async (t) => {
  const hostile = [
    "</script><script>alert(1)</script><!--",
    "<img src=x onerror=alert(2)> <iframe src=other.html></iframe>",
    "[link](javascript:alert(3)) ![picture](other.png) <style>body{display:none}</style>",
    '"{data}" {version} /* script */',
  ];
  const project = new Project(t);
  await project.reachChallenge(
    `${SPEC.replace("Add the command", "<b>W</b>")}\n${hostile.join("\n\n")}\n`,
  );
  for (const text of hostile) {
    await project.planlog("finding", "add", text, "--severity", "low");
    await project.planlog("decide", text, "--chosen", text, "--reason", text, "--rejected", text);
  }
  project.write(
    ".claude/plans/export/spec.md",
    `${project.read(".claude/plans/export/spec.md")}\n## ${hostile[1]}\n${hostile[0]}`,
  );
  await project.planlog("save", "--note", hostile.join(" "));
  await project.planlog("report", "--out", "plan.html");

  const { page, shows } = await open(project);
  await shows("#spec", "<img src=x onerror=alert(2)>", "link (javascript:alert(3))");
  for (const view of ["changes", "findings", "decisions", "events"]) {
    await page.click(`#${view}-tab`);
    await shows(`#${view}`, ...hostile);
  }
  await page.click("#work-tab");
  await shows("#work", "Critical path");
  const foreign = "main :is(script, img, iframe, style, [onerror], a:not([href^='#']))";
  assert.equal(await page.locator(foreign).count(), 0);
});

test("an overview leads to each plan, on a phone and on paper", async (t) => {
  const project = await exampleReport(t);
  await project.planlog("fork", "other", "--at", "6");
  await project.planlog("report", "--out", "plan.html");
  const { page, shows } = await open(project, "", 360);
  await shows("#totals", "2 plans");
  await page.getByRole("link", { name: "other" }).click();
  await shows("#timeline", "Forked from export");
  await page.getByRole("link", { name: "All plans" }).click();
  await page.getByRole("link", { name: "export" }).click();
  await shows("#timeline", "Fork: other");
  for (const view of ["spec", "changes", "findings", "decisions", "work", "events"]) {
    await page.click(`#${view}-tab`);
    await page.locator(`#${view}-panel`).waitFor();
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360, view);
  }
  await page.evaluate("dispatchEvent(new Event('beforeprint'))");
  await page.emulateMedia({ media: "print" });
  assert.equal(await page.locator(".panel:visible").count(), 6);
  assert.equal(await page.locator(".more:visible").count(), 0);
});

test("a watched page follows, and keeps its place", async (t) => {
  const project = await exampleReport(t);
  const file = "a #1? 計画 100%/plan.html";
  const watcher = project.start(PLANLOG, "report", "--out", file, "--watch");
  await once(watcher.stdout, "readable");
  has(`${watcher.stdout.read()}`, "shows export");
  watcher.stdout.resume();
  const { page, shows } = await open(project, "#view=findings", 1200, file);
  await page.click("#F1");
  await page.fill("#findings-search", "rows");
  await shows("#findings", "2 of 4");
  const place = () => page.locator("#panels").boundingBox();
  const before = await place();

  await project.planlog("finding", "add", "Rows have no order", "--severity", "critical");
  await shows("#findings", "3 of 5", "Rows have no order", "Chain of causes");
  assert.equal((await place())?.y, before?.y);
  assert.equal(await page.evaluate("document.activeElement.id"), "findings-search");

  await page.click("#earlier");
  const link = page.locator("#findings .chain a").first();
  await link.focus();
  await project.planlog("note", "One more");
  await shows("#moment", "21 / 23");
  assert.equal(await link.and(page.locator(":focus")).count(), 1);

  await project.planlog("new", "second");
  await shows("#head", "All plans", "export");
  await shows("#findings", "Chain of causes");
});
