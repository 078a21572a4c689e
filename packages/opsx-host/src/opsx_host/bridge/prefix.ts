// Hashes of a request's sections, from which the sidecar names the cause of cache misses. They are
// worked out only when it asks, so a long transcript costs a turn nothing.

import { createHash } from "node:crypto";
import type { Prefix } from "./protocol";

type Payload = Record<string, unknown>;

/** Works out the hashes of two successive requests. */
export type HashPrefixes = () => { before: Prefix | null; after: Prefix | null };

/** A hash that ignores the order of keys, and where the cache marks are. */
export function digest(value: unknown): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value, canonical) ?? "");
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

function canonical(key: string, value: unknown): unknown {
  if (key === "cache_control" || key === "prompt_cache_breakpoint") return undefined;
  // A mark turns a string into a list of one block, whose type depends on the wire.
  if (key === "content" && typeof value === "string") return [{ text: value, type: "text" }];
  if (key === "type" && value === "input_text") return "text";
  // Bedrock's marks are blocks of their own.
  if (Array.isArray(value)) return value.filter((block) => !block?.cachePoint);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

// The fields of Anthropic's, OpenAI's two, Google's two, Bedrock's and Ollama's formats.
const FIELDS = {
  model: [
    "model",
    "thinking",
    "think",
    "enable_thinking",
    "chat_template_kwargs",
    "reasoning",
    "reasoning_effort",
    "output_config",
    "thinkingConfig",
    "additionalModelRequestFields",
  ],
  tools: ["tools", "tool_choice", "toolConfig"],
  system: ["system", "instructions", "systemInstruction"],
  messages: ["messages", "input", "contents"],
  envelopes: ["request", "config", "generationConfig", "inferenceConfig"],
  // These change from one request to the next, and no cache depends on them.
  incidental: [
    "type",
    "previous_response_id",
    "metadata",
    "client_metadata",
    "requestMetadata",
    "requestId",
    "labels",
    "abortSignal",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "maxTokens",
  ],
};
const KNOWN_FIELDS = new Set(Object.values(FIELDS).flat());

interface Request {
  /** The payload's fields, with those of its envelopes. */
  fields: Payload;
  items: Payload[];
  /** Whether the provider holds the model's answers, so that `items` lacks them. */
  chained: boolean;
}

/** A session's last two answered turns. One whose payload is not understood is undefined. */
export class Prefixes {
  #sent: unknown;
  #before: Request | undefined;
  #after: Request | undefined;

  /** An attempt at a turn is leaving. */
  saw(payload: unknown): void {
    this.#sent = payload;
  }

  /** The last attempt was answered. Some providers show no payload for it. */
  answered(): void {
    this.#before = this.#after;
    this.#after = read(this.#sent, this.#before);
    this.#sent = undefined;
  }

  /** The two requests as they stand now, to be hashed later or never. */
  hold(): HashPrefixes {
    const [before, after] = [this.#before, this.#after];
    return () => ({
      before: before ? sections(before) : null,
      after: after ? sections(after) : null,
    });
  }
}

function read(payload: unknown, previous: Request | undefined): Request | undefined {
  if (!isObject(payload)) return undefined;
  const fields = { ...payload };
  for (const name of FIELDS.envelopes) {
    if (isObject(fields[name])) Object.assign(fields, fields[name]);
  }
  const items = FIELDS.messages.map((name) => fields[name]).find(Array.isArray);
  if (!items?.length || !items.every(isObject)) return undefined;
  if (!fields.previous_response_id) return { fields, items, chained: false };
  // omp sends only the new items, and only after it has found the earlier ones unchanged.
  return previous && { fields, items: [...previous.items, ...items], chained: true };
}

function sections({ fields, items, chained }: Request): Prefix {
  const values = (names: string[]) => names.map((name) => fields[name]);
  const first = items.findIndex(({ role }) => role !== "system" && role !== "developer");
  const opening = first < 0 ? items : items.slice(0, first);
  // Codex may send its tools as a developer item.
  const tools = opening.filter(({ type }) => type === "additional_tools");
  const system = opening.filter((item) => !tools.includes(item));
  const others = Object.entries(fields).filter(([name]) => !KNOWN_FIELDS.has(name));
  return {
    model: digest(values(FIELDS.model)),
    tools: digest([values(FIELDS.tools), tools]),
    system: digest([values(FIELDS.system), system]),
    messages: items.slice(opening.length).map(digest),
    other: digest(Object.fromEntries(others)),
    chained,
  };
}

function isObject(value: unknown): value is Payload {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
