// A headless browser: Chromium, or Firefox if BROWSER says so. The variable CHROMIUM or FIREFOX
// names its program, which is otherwise looked for on PATH.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const IS_FIREFOX = process.env.BROWSER === "firefox";

/** @param {string[]} names */
function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export function launch() {
  if (!IS_FIREFOX) {
    return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath("chromium") });
  }
  // This channel drives an ordinary Firefox, through WebDriver BiDi. Playwright is pinned, since
  // from 1.65 on it sends a command that Firefox 153 ESR lacks.
  const executablePath = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");
  return firefox.launch({ channel: "moz-firefox", executablePath });
}
