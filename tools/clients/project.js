// A scratch home with a repository in it. Programs get this environment and nothing else.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const SOURCE = fileURLToPath(new URL("../..", import.meta.url));
export const TARGET = resolve(SOURCE, process.env.CARGO_TARGET_DIR ?? "target");
export const PLANLOG = resolve(process.env.PLANLOG ?? join(TARGET, "debug/planlog"));
export const SPEC = fs.readFileSync(join(SOURCE, "examples/spec.md"), "utf8");

const RUN_LIMIT_MS = 120_000;

export class Project {
  /** @type {(() => unknown)[]} */
  #endings = [];
  /**
   * @param {{ after: (ending: () => unknown) => void }} t A test, or whatever else ends it.
   * @param {string[]} programs Folders to put on PATH.
   */
  constructor(t, programs = []) {
    this.home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "planlog-clients-")));
    this.atEnd(() => fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 }));
    t.after(() => this.#end());
    this.root = join(this.home, "repo");
    const path = [...programs, dirname(PLANLOG), dirname(process.execPath), "/usr/bin", "/bin"];
    /** @type {Record<string, string>} */
    this.env = { HOME: this.home, PATH: path.join(delimiter), GIT_CONFIG_NOSYSTEM: "1" };
    this.write("../.gitconfig", "[user]\nname = tester\nemail = tester@example.invalid\n");
    this.write("main.txt", "original\n");
    execFileSync("git", ["init", "-q"], { cwd: this.root, env: this.env });
  }

  /**
   * Endings run last first, so that whatever uses the folder has stopped before it is removed.
   * @param {() => unknown} ending
   */
  atEnd(ending) {
    this.#endings.push(ending);
  }

  /** Node skips the hooks after one that fails, and then waits for ever on what they would stop. */
  async #end() {
    try {
      await this.#endings.pop()?.();
    } finally {
      if (this.#endings.length > 0) await this.#end();
    }
  }

  /**
   * @param {string} file
   * @param {string} content
   */
  write(file, content) {
    fs.mkdirSync(dirname(join(this.root, file)), { recursive: true });
    fs.writeFileSync(join(this.root, file), content);
  }

  /** @param {string} file */
  read(file) {
    return fs.readFileSync(join(this.root, file), "utf8");
  }

  /**
   * Starts a program whose input stays open. It is stopped when the test ends.
   * @param {string} program
   * @param {string[]} args
   */
  converse(program, ...args) {
    const child = spawn(program, args, { cwd: this.root, env: this.env, timeout: RUN_LIMIT_MS });
    const exited = new Promise((resolve) => child.once("exit", resolve));
    this.atEnd(() => child.kill() && exited);
    return child;
  }

  /**
   * As {@link converse}, with no input.
   * @param {string} program
   * @param {string[]} args
   */
  start(program, ...args) {
    const child = this.converse(program, ...args);
    child.stdin.end();
    return child;
  }

  /**
   * Runs a program without blocking, so that a stand-in in this process can answer it.
   * @param {string} program
   * @param {string[]} args
   */
  async run(program, ...args) {
    const child = this.start(program, ...args);
    const ended = once(child, "close");
    const [out, err] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
    return { status: child.exitCode, out, err };
  }

  /**
   * What a program that must succeed prints.
   * @param {string} program
   * @param {string[]} args
   */
  async ok(program, ...args) {
    const { status, out, err } = await this.run(program, ...args);
    assert.equal(status, 0, `${program} ${args.join(" ")}\n${out}${err}`);
    return out;
  }

  /** @param {string[]} args */
  planlog(...args) {
    return this.ok(PLANLOG, ...args);
  }

  /** @returns {Promise<{ stage: string, state: string, events: number }>} */
  async status() {
    return JSON.parse(await this.planlog("status", "--json"));
  }

  /** @returns {Promise<{ actor: string, channel: string, type: string, data: object }>} */
  async lastEvent() {
    return JSON.parse(await this.planlog("log", "--json")).at(-1).event;
  }

  /** Commits all that has changed. */
  async commit() {
    await this.ok("git", "add", "-A");
    await this.ok("git", "commit", "-qm", "Work");
  }

  /** Starts the plan `export`, and takes it to a challenge of one step. */
  async reachChallenge(spec = SPEC) {
    await this.planlog("new", "export", "--summary", "Export orders", "--challenge", "vanilla");
    await this.planlog("triage", "--steps", "9");
    await this.planlog("complete", "--confidence", "0.9");
    this.write(".claude/plans/export/spec.md", spec);
    await this.planlog("complete", "--confidence", "0.9");
  }
}

/**
 * Asserts that a text holds each of some others.
 * @param {string | undefined} whole
 * @param {string[]} parts
 */
export function has(whole = "", ...parts) {
  for (const part of parts) {
    assert.ok(whole.includes(part), `${part} is not in a text that ends:\n${whole.slice(-3000)}`);
  }
}
