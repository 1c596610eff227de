// Addresses, links and Back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { boxOf, exported, open, samePlace } from "../harness.js";

test("an address opens on its view, with its filters", async (t) => {
  const hash = "#view=findings&status=open&q=batch";
  const { page, shows } = await open(t, exported, { hash, width: 390, height: 600 });
  await shows("#findings", "1 of 4 findings");
  assert.equal(await page.inputValue("#findings-search"), "batch");
  assert.ok((await boxOf(page.locator("#record-F4"))).y < 550);

  await page.fill("#findings-search", "");
  await page.selectOption("#findings-severity", "high");
  await page.waitForURL(({ hash }) => hash === "#view=findings&status=open&severity=high");
  await page.click("#events-tab");
  await page.click("#findings-tab");
  assert.equal(await page.locator("#findings summary").count(), 4);
});

test("a link takes the focus to its row each time, and Back returns to the place", async (t) => {
  const { page, shows } = await open(t, exported, { height: 450 });
  await page.getByText("Skipped stages (3)").click();
  const link = page.locator("#attention").getByRole("link", { name: "F4" });
  for (let time = 0; time < 2; time++) {
    await link.focus();
    const before = await boxOf(link);
    await page.keyboard.press("Enter");
    await shows("details[open] > #record-F4:focus", "A failed batch");
    const [row, bar] = [await boxOf(page.locator("#record-F4")), await boxOf(page.locator("#bar"))];
    assert.ok(row.y >= bar.y + bar.height && row.y < 400);
    await page.click("#record-F4");
    await page.evaluate("history.back()");
    await shows("#attention a:focus", "F4");
    await shows("#attention details[open]", "This is only an example");
    samePlace((await boxOf(link)).y, before.y);
  }
  await page.locator("#attention").getByRole("link", { name: "Event 15" }).click();
  await shows("#event:focus", "fixing F2");
});

test("a bad address says what is wrong with it", async (t) => {
  const { page, shows, visit } = await open(t, exported, { hash: "#event=99" });
  await shows("#complaints", "no event “99”");
  const complaints = {
    "#view=nope": "no view “nope”",
    "#plan=nope": "no plan “nope”",
    "#record=F9": "no finding “F9”",
    "#record=D2&event=3": "no decision “D2” at this event",
    "#unit=W9": "no unit “W9”",
    "#file=nope.rs": "has not changed “nope.rs”",
    "#view=spec&doc=nope.md": "no document “nope.md”",
    "#view=changes&to=9": "no version “9”",
    "#view=findings&severity=dire": "no severity “dire”",
    "#view=work&record=F1": "“record” in the address",
    "#view=decisions&severity=high": "“severity” in the address",
    "#part=nope": "no part “nope”",
    "#nonsense": "“nonsense” in the address",
  };
  for (const [hash, complaint] of Object.entries(complaints)) {
    await visit(hash);
    await shows("#complaints", complaint);
  }
  await page.click("#events-tab");
  assert.equal(await page.innerText("#complaints"), "");
});

test("on a phone, the link to what was done without asking leads there", async (t) => {
  const { page, shows } = await open(t, exported, { width: 390, height: 400 });
  await page.getByRole("link", { name: "done without asking" }).click();
  await shows("#unasked:focus", "Skipped the stage review");
  assert.ok((await boxOf(page.locator("#unasked"))).y < 200);
});
