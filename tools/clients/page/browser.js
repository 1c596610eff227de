// Headless Chromium, from PATH or from the variable CHROMIUM.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? found });
}
