// A stand-in for a model's API, on loopback. It plays back a script and keeps what it was sent.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * What the model does next: speak, call a tool, or fail with an HTTP error.
 * @typedef {{ say: string } | { call: string, input: object | string, namespace?: string }} Reply
 * @typedef {Reply | { fail: string }} Turn
 *
 * A turn may be worked out from the body of the first request.
 * @typedef {(Turn | ((request: string) => Turn))[]} Script
 *
 * One vendor's wire format.
 * @typedef {object} Dialect
 * @property {RegExp} path The endpoint that generates a turn.
 * @property {(reply: Reply, id: string) => object[]} events The turn as server-sent events.
 */

/** The only key that a host is ever given. */
export const DUMMY_KEY = "dummy-key-for-the-stand-in";

/**
 * @param {import("node:test").TestContext} t
 * @param {Dialect} dialect
 * @param {Script} script After its last turn, the model says "Done." A failure lasts, since hosts retry.
 */
export async function standIn(t, dialect, script) {
  /** @type {string[]} The body of each request for a turn. */
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method !== "POST" || !dialect.path.test(request.url ?? "")) {
      return response.writeHead(404).end("{}");
    }
    const failure = script.slice(0, requests.length).find((turn) => "fail" in turn);
    const next = failure ?? script[requests.length] ?? { say: "Done." };
    const turn = typeof next === "function" ? next(requests[0] ?? body) : next;
    requests.push(body);
    if ("fail" in turn) {
      const error = { type: "invalid_request_error", message: turn.fail };
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of dialect.events(turn, `turn_${requests.length}`)) {
      const name = "type" in event ? `event: ${event.type}\n` : "";
      response.write(`${name}data: ${JSON.stringify(event)}\n\n`);
    }
    return response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, requests };
}
