// The least of each vendor's streaming format that its own client accepts.

/** @import { Dialect } from "./server.js" */

/** @type {Dialect} */
export const anthropic = {
  path: /^\/v1\/messages(\?|$)/,
  events(reply, id) {
    const cached = { cache_creation_input_tokens: 600, cache_read_input_tokens: 390 };
    const usage = { input_tokens: 10, ...cached, output_tokens: 100 };
    const message = { id, type: "message", role: "assistant", model: "claude-sonnet-4-5", usage };
    const [content_block, delta, stop_reason] =
      "say" in reply
        ? [{ type: "text", text: "" }, { type: "text_delta", text: reply.say }, "end_turn"]
        : [
            { type: "tool_use", id, name: reply.call, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(reply.input) },
            "tool_use",
          ];
    return [
      { type: "message_start", message: { ...message, content: [] } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ];
  },
};

/** @type {Dialect} */
export const openai = {
  path: /^\/responses$/,
  events(reply, id) {
    const usage = { input_tokens: 1000, output_tokens: 100, total_tokens: 1100 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: responseItem(reply, id) },
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

/**
 * @param {import("./server.js").Reply} reply
 * @param {string} id
 */
function responseItem(reply, id) {
  if ("say" in reply) {
    const content = [{ type: "output_text", text: reply.say }];
    return { type: "message", id, role: "assistant", content };
  }
  const call = { call_id: id, name: reply.call, namespace: reply.namespace };
  return typeof reply.input === "string"
    ? { type: "custom_tool_call", ...call, input: reply.input }
    : { type: "function_call", ...call, arguments: JSON.stringify(reply.input) };
}

/** @type {Dialect} */
export const google = {
  path: /:streamGenerateContent/,
  events(reply) {
    const part =
      "say" in reply
        ? { text: reply.say }
        : { functionCall: { name: reply.call, args: reply.input } };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};
