// Opens reports for the tests. Any console message or request for another file fails a test.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { Project } from "../project.js";
import { IS_FIREFOX, launch } from "./browser.js";
import { example } from "./example.js";

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */

export const VIEWS = [
  "summary",
  "work",
  "code",
  "findings",
  "decisions",
  "spec",
  "changes",
  "events",
];
/** The options of a test that needs fingers or print media, which Firefox's driver lacks. */
export const CHROMIUM_ONLY = { skip: IS_FIREFOX };

const browser = await launch();
after(() => browser.close());

/** The example plan with its report, for the tests that change neither. */
export const exported = new Project({ after });
await example(exported);
await exported.planlog("report", "--out", "plan.html");

/**
 * @param {Test} t
 * @param {Project} project
 */
export async function open(
  t,
  project,
  { hash = "", width = 1280, height = 800, file = "plan.html", hasTouch = false } = {},
) {
  const url = pathToFileURL(join(project.root, file)).href;
  const page = await browser.newPage({ viewport: { width, height }, hasTouch });
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(`${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => {
    if (!request.url().startsWith(url) && request.url() !== "data:,") faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + hash);
  /** Waits until a visible element holds each of some texts. */
  const shows = async (/** @type {string} */ selector, /** @type {string[]} */ ...texts) => {
    for (const hasText of texts) {
      await page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor();
    }
  };
  /** Changes the address, as a reader would by hand. */
  const visit = (/** @type {string} */ other) =>
    page.evaluate((to) => {
      const arrived = new Promise((resolve) => addEventListener("hashchange", () => resolve(null)));
      location.hash = to;
      return arrived;
    }, other);
  return { page, shows, visit };
}

/**
 * Writes a project's report, and opens it.
 * @param {Test} t
 * @param {Project} project
 * @param {Parameters<typeof open>[2]} [options]
 */
export async function report(t, project, options) {
  await project.planlog("report", "--out", "plan.html");
  return open(t, project, options);
}

/** Where an element is on the screen. @param {import("playwright-core").Locator} element */
export async function boxOf(element) {
  const box = await element.boundingBox();
  assert.ok(box);
  return box;
}

/**
 * Asserts that two places on the screen differ by no more than rounding.
 * @param {number} is
 * @param {number} was
 */
export function samePlace(is, was) {
  assert.ok(Math.abs(is - was) <= 1.5, `it was at ${was}, and is at ${is}`);
}
