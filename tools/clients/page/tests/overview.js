// The overview of several plans.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Project } from "../../project.js";
import { checklist, example } from "../example.js";
import { report } from "../harness.js";

test("an overview can be narrowed and sorted, and its plans keep their filters apart", async (t) => {
  const project = new Project(t);
  await example(project);
  await project.planlog("fork", "asking", "--at", "5");
  await checklist(project);
  await project.planlog("unit", "claim", "-p", "limits");
  await project.planlog("unit", "fail", "4", "--reason", "No test rig", "-p", "limits");
  const { page, shows, visit } = await report(t, project, { width: 320 });
  const names = () => page.locator("#plans h2").allInnerTexts();
  await shows("#plans", "3 of 5 tasks done", "1 failed task");
  await shows('.plan-row[data-key="export"]', "1 open critical finding", "1 other open finding");
  assert.deepEqual(await names(), ["limits", "asking", "export"]);
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 320);

  await page.selectOption("#plan-sort", "findings");
  assert.equal((await names()).at(-1), "limits");
  await page.selectOption("#plan-sort", "name");
  assert.deepEqual(await names(), ["asking", "export", "limits"]);
  const narrowed = {
    waiting: ["asking"],
    stuck: ["limits"],
    closed: [],
    critical: ["asking", "export"],
  };
  for (const [choice, plans] of Object.entries(narrowed)) {
    await page.selectOption("#plan-status", choice);
    assert.deepEqual(await names(), plans);
  }
  await page.getByRole("link", { name: "asking" }).click();
  await shows("#timeline", "Forked from export");
  await page.evaluate("history.back()");
  await shows("#plans", "2 of 3 plans");

  await page.getByRole("link", { name: "export" }).click();
  await shows("#timeline", "Fork: asking");
  await page.click("#findings-tab");
  await page.fill("#findings-search", "batch");
  await page.getByRole("link", { name: "All plans" }).click();
  await page.getByRole("link", { name: "asking" }).click();
  await page.click("#findings-tab");
  assert.equal(await page.inputValue("#findings-search"), "");
  await shows("#findings", "Rows are deleted before anyone");

  await visit("#record=F1");
  await shows("#overview-complaints", "does not say which plan");
});
