// A plan's text, and the page's own words.

import assert from "node:assert/strict";
import { test } from "node:test";
import { has, Project, SPEC } from "../../project.js";
import { SPEC_FILE } from "../example.js";
import { boxOf, exported, open, report } from "../harness.js";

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
  project.write(SPEC_FILE, `${project.read(SPEC_FILE)}\n## ${hostile[1]}\n${hostile[0]}`);
  await project.planlog("save", "--note", hostile.join(" "));

  const { page, shows } = await report(t, project, { hash: "#view=spec" });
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

test("front matter and footnotes are set as such, and nothing is said twice", async (t) => {
  const project = new Project(t);
  const footnote = "Orders are kept for seven years.[^findings]\n\n[^findings]: By tax law.\n";
  await project.reachChallenge(`---\nowner: billing\n---\n${SPEC}\n${footnote}`);
  const findings = [
    { id: "F1", finding: "No index", severity: "low" },
    { id: "E7", finding: "No limit", severity: "low" },
  ];
  project.write("../verdict.json", JSON.stringify({ findings, verdict: "PASS" }));
  await project.planlog("verdict", "../verdict.json");
  await project.planlog(
    "decide",
    "Keep it in…",
    "--chosen",
    "Keep it in one file",
    "--reason",
    "Less to lose",
  );

  const { page, shows } = await report(t, project, { hash: "#view=spec" });
  assert.equal(await page.innerText(".front-matter"), "owner: billing");
  assert.doesNotMatch(await page.innerText("#spec"), /---|\[\^/);
  await page.click(".footnote-mark");
  await shows(".footnote:focus", "By tax law.");
  await page.click("#findings-tab");
  assert.deepEqual((await page.innerText("#findings")).match(/\b[EF]\d/g), ["F1", "F2", "E7"]);
  for (const view of ["decisions", "events"]) {
    await page.click(`#${view}-tab`);
    assert.equal((await page.innerText(`#${view}`)).match(/Keep it in/g)?.length, 1);
  }
});

test("the first screen has its tabs, and explains its words", async (t) => {
  const { page, shows } = await open(t, exported);
  for (const part of ["#tabs", "#standing", "#attention h3 >> nth=0", "#timeline"]) {
    const { y, height } = await boxOf(page.locator(part));
    assert.ok(y + height < 800, part);
  }
  await shows("#head", "1 return to an earlier stage (3 allowed)");
  await shows("#standing", "1 of 4 units done · 1 in progress · 1 ready to start · 1 waiting");
  await page.getByText("Regressions (1)").click();
  await shows("#attention", "went back to an earlier stage", "no event is missing");
  await page.getByText("What the words mean").click();
  await shows("#glossary", "A question at which the plan waits for a person");
});

test("a pause has its reason, and every reason can be read whole", async (t) => {
  const project = new Project(t);
  const long = (/** @type {string} */ name) =>
    `${"It takes many words to say why. ".repeat(15)}${name} ends here.`;
  await project.reachChallenge();
  await project.planlog("finding", "add", long("The finding"), "--severity", "critical");
  await project.planlog("answer", "continue");
  await project.planlog("pause", "--reason", long("The pause"));
  await project.planlog("resume");
  await project.planlog("pause", "--reason", "A slip");
  await project.planlog("undo");
  await project.planlog("undo");

  const { page } = await report(t, project, { width: 390 });
  await page.getByText("Pauses (").click();
  has(await page.innerText("#standing"), "Someone to resume it", long("The pause"));
  has(await page.innerText("#attention"), long("The finding"), long("The pause"));
  const cutOff = await page
    .locator("#summary-panel p")
    .evaluateAll((lines) =>
      lines
        .filter((p) => p.scrollHeight > p.clientHeight + 1 || p.scrollWidth > p.clientWidth + 1)
        .map((p) => p.textContent),
    );
  assert.deepEqual(cutOff, []);
});
