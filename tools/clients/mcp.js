// Talks to `planlog mcp` with the protocol's reference client, in both of its generations.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { has, PLANLOG, Project, SPEC } from "./project.js";

/** @import { ElicitRequest, ElicitResult } from "@modelcontextprotocol/client" */

const HANDSHAKE = "2025-11-25";
const STATELESS = "2026-07-28";

/**
 * @param {import("node:test").TestContext} t
 * @param {string} version
 * @param {(request: ElicitRequest) => ElicitResult} [person] Without one, the client cannot ask.
 */
async function connect(t, version, person) {
  const project = new Project(t);
  const client = new Client(
    { name: "reference", version: "1.0.0" },
    {
      capabilities: person ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: version === HANDSHAKE ? "legacy" : { pin: version } },
    },
  );
  if (person) client.setRequestHandler("elicitation/create", person);
  const { root: cwd, env } = project;
  await client.connect(new StdioClientTransport({ command: PLANLOG, args: ["mcp"], cwd, env }));
  project.atEnd(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), version);

  /** @type {(name: string, input: Record<string, unknown>, fails?: boolean) => Promise<string>} */
  const call = async (name, input, fails = false) => {
    const result = await client.callTool({ name, arguments: input });
    const text = result.content.map((block) => (block.type === "text" ? block.text : "")).join("");
    assert.equal(result.isError ?? false, fails, text);
    return text;
  };
  return { project, client, call };
}

/** @param {Project} project */
async function openGate(project) {
  await project.reachChallenge();
  await project.planlog("finding", "add", "Rows are lost", "--severity", "critical");
  assert.equal((await project.status()).state, "waiting");
}

for (const version of [HANDSHAKE, STATELESS]) {
  describe(`protocol ${version}`, () => {
    test("the tool list is short and flat", async (t) => {
      const { tools } = await (await connect(t, version)).client.listTools();
      const names = tools.map((tool) => tool.name).sort();
      assert.deepEqual(names, ["answer", "next", "read", "submit", "write"]);
      assert.ok(Buffer.byteLength(JSON.stringify(tools)) < 8000);
      assert.doesNotMatch(JSON.stringify(tools), /"(oneOf|anyOf|\$ref)"/);
    });

    test("a write is recorded as the agent's", async (t) => {
      const { project, call } = await connect(t, version);
      await call("write", { command: "new export --summary 'Export orders'" });
      await call("write", { command: "note -", text: "It's «quoted»" });
      const { actor, channel, data } = await project.lastEvent();
      assert.deepEqual([actor, channel], ["agent:reference", "mcp"]);
      has(JSON.stringify(data), "It's «quoted»");
      has(await call("next", {}), "planlog triage");
    });

    test("a refusal gives its cause and records nothing", async (t) => {
      const { project, call } = await connect(t, version);
      await project.planlog("new", "export");
      has(await call("write", { command: "complete --confidence 0.9" }, true), "triage", "hint:");
      has(await call("write", { command: "setup claude" }, true), "Run it in a shell");
      assert.equal((await project.status()).events, 1);
    });

    test("the pages of a long reply add up to all of it", async (t) => {
      const { project, call } = await connect(t, version);
      const lines = Array.from({ length: 4000 }, (_, n) => `Größe ${n} is in range.\n`);
      const spec = `${SPEC}\n## Limits\n${lines.join("")}`;
      await project.reachChallenge(spec);
      const pages = [];
      for (let more = true; more; ) {
        const text = await call("read", { command: "cat spec.md", page: pages.length + 1 });
        assert.ok(Buffer.byteLength(text) < 25_000);
        const page = text.replace(/\n\[Page \d+ of \d+\..*\]$/, "");
        pages.push(page);
        more = page !== text;
      }
      assert.equal(pages.join(""), spec);
      await call("read", { command: "cat spec.md", page: pages.length + 1 }, true);
    });

    test("the person's answer to a gate wins over the agent's", async (t) => {
      let asked = "";
      const { project, call } = await connect(t, version, (request) => {
        asked = JSON.stringify(request.params);
        return { action: "accept", content: { option: "regress", reason: "It must be fixed" } };
      });
      await openGate(project);
      await call("answer", { option: "continue", reason: "It is rare" });
      has(asked, "Rows are lost", '"regress"', '"amend"');
      assert.equal((await project.status()).stage, "specify");
      const { actor, data } = await project.lastEvent();
      assert.equal(actor, "human:tester");
      has(JSON.stringify(data), "It must be fixed");
    });

    test("a gate stays open when the person declines", async (t) => {
      const { project, call } = await connect(t, version, () => ({ action: "decline" }));
      await openGate(project);
      const before = await project.status();
      has(await call("answer", { option: "regress" }, true), "The gate stays open");
      assert.deepEqual(await project.status(), before);
    });

    test("a client that cannot ask relays the answer", async (t) => {
      const { project, call } = await connect(t, version);
      await openGate(project);
      await call("answer", { option: "regress" });
      assert.equal((await project.lastEvent()).actor, "agent:reference");
      has(await project.planlog("audit"), "relayed");
    });
  });
}
