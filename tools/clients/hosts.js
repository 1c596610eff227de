// Runs the real agent programs against planlog and a stand-in for their model. Linux only.
//
// Usage: node hosts.js [claude] [codex] [copilot] [gemini]
//
// The programs are installed under target/. They then run with an empty environment, a scratch
// home and a dummy key, in a network namespace that has only loopback.

import { execFileSync, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { PACKAGES, PREFIX } from "./hosts/installed.js";

const asked = process.argv.slice(2);
const chosen = [...PACKAGES].filter(([host]) => asked.length === 0 || asked.includes(host));
if (asked.some((host) => !PACKAGES.has(host))) {
  console.error(`usage: node hosts.js [${[...PACKAGES.keys()].join("] [")}]`);
  process.exit(2);
}

const install = ["install", "--prefix", PREFIX, "--ignore-scripts", "--no-audit", "--no-fund"];
execFileSync("npm", [...install, ...chosen.map(([, name]) => name)], { stdio: "inherit" });

// Codex's sandbox can write all of /tmp, which would hide a missing grant.
const env = ["TMPDIR=/var/tmp"];
for (const name of ["PLANLOG", "CARGO_TARGET_DIR"]) {
  if (process.env[name]) env.push(`${name}=${process.env[name]}`);
}
const tests = chosen.map(([host]) => fileURLToPath(new URL(`hosts/${host}.js`, import.meta.url)));
const node = [process.execPath, "--test", "--test-reporter=spec", "--test-concurrency=1", ...tests];
const inside = ["sh", "-c", 'ip link set lo up && exec env -i "$@"', "sh", ...env, ...node];
const ran = spawnSync("unshare", ["--map-root-user", "--net", ...inside], { stdio: "inherit" });
if (ran.error) throw ran.error;
process.exit(ran.status ?? 1);
