// The page on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { boxOf, CHROMIUM_ONLY, exported, open, VIEWS } from "../harness.js";

test("no view scrolls sideways at 320 pixels", async (t) => {
  const { page } = await open(t, exported, { width: 320, hash: "#event=21" });
  for (const view of VIEWS) {
    await page.click(`#${view}-tab`);
    assert.deepEqual(
      await page.locator(".panel:visible").evaluateAll((all) => all.map(({ id }) => id)),
      [`${view}-panel`],
    );
    const excess = await page
      .locator("html")
      .evaluate((html) => html.scrollWidth - html.clientWidth);
    assert.equal(excess, 0, view);
  }
});

test("a swipe on the timeline only scrolls, and a tap picks an event", CHROMIUM_ONLY, async (t) => {
  const { page, shows } = await open(t, exported, { width: 390, hasTouch: true });
  const timeline = page.locator("#timeline");
  await timeline.scrollIntoViewIfNeeded();
  const { x, y } = await boxOf(timeline);
  const fingers = await page.context().newCDPSession(page);
  const touch = (/** @type {"touchStart" | "touchMove"} */ type, /** @type {number} */ down) =>
    fingers.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: x + 150, y: y + down }] });
  const scrolled = page.evaluate(
    () => new Promise((resolve) => addEventListener("scrollend", () => resolve(null))),
  );
  await touch("touchStart", 40);
  for (const down of [70, 100, 130, 160]) await touch("touchMove", down);
  await fingers.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await scrolled;
  assert.ok((await boxOf(timeline)).y > y + 50);
  await shows("#moment", "Latest event");

  await timeline.locator(".question").first().tap();
  await shows("#event", "Recorded a verdict");
});

test("a unit's row has the whole width, and names the finished units that it follows", async (t) => {
  const { page, shows } = await open(t, exported, { width: 320, hash: "#view=work" });
  await shows("#unit-W2 dl", "AfterW1");
  assert.ok((await boxOf(page.locator("#unit-W2 dl"))).width > 280);
});
