// The page under `--watch`.

import { once } from "node:events";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { has, PLANLOG, Project } from "../../project.js";
import { example, SPEC_FILE } from "../example.js";
import { boxOf, open, samePlace } from "../harness.js";

const FILE = "a #1? 計画 100%/plan.html";

/**
 * @param {import("node:test").TestContext} t
 * @param {string} hash
 */
async function watch(t, hash) {
  const project = new Project(t);
  await example(project);
  const watcher = project.start(PLANLOG, "report", "--out", FILE, "--watch");
  await once(watcher.stdout, "readable");
  has(`${watcher.stdout.read()}`, "shows export");
  watcher.stdout.resume();
  return { project, watcher, ...(await open(t, project, { hash, file: FILE, height: 500 })) };
}

test("a watched page follows, and keeps the text that is being read", async (t) => {
  const { project, page, shows, visit } = await watch(t, "#view=events");
  const row = page.locator("#events .headline", { hasText: "Answered continue" });
  await row.evaluate((headline) => headline.scrollIntoView({ block: "center" }));
  let before = await boxOf(row);
  // So many that the oldest events would drop off the first page of rows.
  for (let i = 0; i < 30; i++) await project.planlog("note", `Note ${i}`);
  await shows("#moment", "52 / 52");
  samePlace((await boxOf(row)).y, before.y);
  await shows("#events", "Created export");

  await visit("#view=findings&q=rows&record=F3");
  const link = page.locator("#findings .chain a").first();
  await link.focus();
  before = await boxOf(link);
  await project.planlog("finding", "add", "Rows have no order", "--severity", "critical");
  await shows("#findings", "3 of 5", "Rows have no order");
  samePlace((await boxOf(link.and(page.locator(":focus")))).y, before.y);

  await visit("#view=changes");
  project.write(SPEC_FILE, project.read(SPEC_FILE).replace("in batches", "at once"));
  await project.planlog("save");
  await shows("#changes", "There is a newer version", "UTF-8");
  await page.getByRole("link", { name: "Show the last change" }).click();
  await shows("#changes ins", "at once");

  await project.planlog("new", "second");
  await shows("#head", "All plans", "export");
});

test("a watched page follows other worktrees, and says whether it is live or in the past", async (t) => {
  const { project, watcher, page, shows } = await watch(t, "");
  const age = () =>
    utimesSync(join(project.root, FILE), new Date(0), new Date("2020-02-02T12:00Z"));
  await shows("#live span", "● Live");
  await project.commit();
  await project.ok("git", "worktree", "add", "-q", "-b", "purge", "../worker");
  await project.planlog("-C", "../worker", "unit", "claim", "W3", "--actor", "agent:far");
  await shows("#under-way", "Held by agent:far in branch purge");
  await page.click("#earlier");
  await project.planlog("note", "One more");
  await shows("#moment", "In the past 21 / 23");

  watcher.kill("SIGSTOP");
  try {
    age();
    await shows("#live span", "Not live since 2020-02-02 12:00 UTC");
  } finally {
    watcher.kill("SIGCONT");
  }
  await shows("#live span", "● Live");
});
