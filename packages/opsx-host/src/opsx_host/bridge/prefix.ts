// Hashes of a request's sections, from which the sidecar names the cause of cache misses. They are
// worked out only when it asks, so a long transcript costs a turn nothing.

import { createHash } from "node:crypto";

type Payload = Record<string, unknown>;

/** A hash that ignores the order of keys, and where the cache marks are. */
export function digest(value: unknown): string {
  const text = typeof value === "string" ? value : (JSON.stringify(value, canonical) ?? "");
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

function canonical(key: string, value: unknown): unknown {
  if (key === "cache_control" || key === "prompt_cache_breakpoint") return undefined;
  // A mark turns a string into a list of one block.
  if (key === "content" && typeof value === "string") return [{ text: value, type: "text" }];
  if (!value || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export class Prefixes {
  #before: Payload = {};
  #after: Payload = {};

  saw(payload: unknown): void {
    this.#before = this.#after;
    this.#after = (payload ?? {}) as Payload;
  }

  /** The last two requests as they stand now, to be hashed later or never. */
  hold(): () => object {
    const [before, after] = [this.#before, this.#after];
    return () => ({ before: sections(before), after: sections(after) });
  }
}

/** The names are those of Anthropic's, OpenAI's two and Google's wire formats. */
function sections(payload: Payload): object {
  const all = { ...payload, ...(payload.config as Payload | undefined) };
  const list = all.messages ?? all.input ?? all.contents;
  const messages: Payload[] = Array.isArray(list) ? list : [];
  const first = messages.findIndex(({ role }) => role !== "system" && role !== "developer");
  const start = first < 0 ? messages.length : first;
  return {
    model: digest([
      all.model,
      all.thinking,
      all.reasoning,
      all.reasoning_effort,
      all.output_config,
    ]),
    tools: digest([all.tools]),
    system: digest([all.system, all.instructions, all.systemInstruction, messages.slice(0, start)]),
    messages: messages.slice(start).map(digest),
  };
}
