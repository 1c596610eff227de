// Makes the README's picture of the report.

import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Project, SOURCE } from "../project.js";
import { launch } from "./browser.js";
import { example } from "./example.js";

test("docs/report.png", async (t) => {
  const project = new Project(t);
  await example(project);
  await project.planlog("report", "--out", "plan.html");
  const browser = await launch();
  project.atEnd(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1180, height: 930 } });
  await page.goto(pathToFileURL(join(project.root, "plan.html")).href);
  await page.screenshot({ path: join(SOURCE, "docs/report.png") });
});
