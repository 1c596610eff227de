// The page in print.

import assert from "node:assert/strict";
import { test } from "node:test";
import { has, Project, SPEC } from "../../project.js";
import { CHROMIUM_ONLY, report, VIEWS } from "../harness.js";

/** A table with a column of prose beside some of short words. @param {number} columns */
function table(columns) {
  const row = (/** @type {string} */ first, /** @type {string} */ other) =>
    `| ${first} |${` ${other} |`.repeat(columns - 1)}\n`;
  return `\n${row("Remark", "Severity")}${row("---", "---")}${row("Many long words. ".repeat(40), "Moderate")}`;
}

test("print has all parts and rows, legibly", CHROMIUM_ONLY, async (t) => {
  const project = new Project(t);
  const chain = [5, 6, 7, 8, 9].map(
    (n) => `| W${n} | Step ${n} | \`${n}.rs\` | W${n - 1} | Low |\n`,
  );
  await project.reachChallenge(`${SPEC}${chain.join("")}\n## Remarks\n${table(5)}${table(12)}`);
  const findings = Array.from({ length: 60 }, (_, n) => ({
    finding: `Flaw ${n} in file${n}.rs`,
    severity: "low",
  }));
  project.write("../verdict.json", JSON.stringify({ findings, verdict: "PASS" }));
  await project.planlog("verdict", "../verdict.json");
  await project.planlog("pause", "--reason", "For the holidays");
  await project.planlog("resume");

  // The width is that of the text on a sheet of A4.
  const { page, shows } = await report(t, project, { hash: "#view=findings&q=file7", width: 688 });
  await shows("#findings", "1 of 60 findings");
  await page.evaluate("dispatchEvent(new Event('beforeprint'))");
  await page.emulateMedia({ media: "print" });
  assert.equal(await page.locator(".panel:visible").count(), VIEWS.length);
  assert.equal(await page.locator("#findings summary").count(), 60);
  assert.equal(await page.locator(".more, details:not([open])").count(), 0);
  has(await page.innerText("#attention"), "For the holidays");
  has(await page.innerText("#work"), "Batch 8");

  const faults = await page.evaluate(() => {
    const found = [];
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text; text = texts.nextNode()) {
      const [parent, words] = [text.parentElement, text.textContent?.trim()];
      if (!words || !parent?.checkVisibility()) continue;
      const range = new Range();
      range.selectNode(text);
      const lines = [...range.getClientRects()];
      if (lines.some(({ height }) => height < 11)) found.push(`too small: ${words}`);
      if (lines.some(({ right }) => right > innerWidth)) found.push(`off the sheet: ${words}`);
      if (/^[A-Za-z]+$/.test(words) && lines.length > 1) found.push(`broken: ${words}`);
    }
    return found;
  });
  assert.deepEqual(faults, []);

  await page.emulateMedia({ media: "screen" });
  await page.evaluate("dispatchEvent(new Event('afterprint'))");
  await shows("#findings", "1 of 60 findings");
});
