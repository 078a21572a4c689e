// Finds one session's uses of models, and keeps each until the sidecar has acknowledged it.

import { closeSync, existsSync, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Usage } from "@oh-my-pi/pi-ai";
import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./adapter";
import { digest } from "./prefix";
import type { Effect } from "./protocol";

interface Call {
  provider: string;
  model: string;
  usage: Usage;
  timestamp: number;
  responseId?: string;
}

type Quiet = Extract<Effect, { type: "quiet" }>;
type Source = "turn" | "side" | "advisor";

export class Meter {
  readonly outbox: object[] = [];
  // What came before belongs to a resumed or forked session, and was counted there.
  #since = Date.now();
  #lastTurn: string | undefined;
  #entries = 0;
  #quiet: Quiet | undefined;
  #latest: Usage | undefined;
  readonly #offsets = new Map<string, number>();

  constructor(private readonly adapter: Adapter) {}

  restart(): void {
    this.#since = Date.now();
    this.#entries = 0;
  }

  /** omp does not wait for `message_end`, so the next request offers the same message again. */
  turn(ctx: ExtensionContext, message: Call): void {
    const id = idOf(ctx.sessionManager.getSessionId(), message);
    if (id === this.#lastTurn) return;
    this.#add(ctx, id, message, "turn");
    this.#lastTurn = id;
    this.#latest = message.usage;
  }

  /** A request is leaving, with or without the sidecar's leave to keep quiet about its answer. */
  expect(quiet: Quiet | undefined): void {
    this.#quiet = quiet;
    this.#latest = undefined;
  }

  get quiet(): boolean {
    const [limit, usage] = [this.#quiet, this.#latest];
    if (!limit || !usage || usage.orchestration) return false;
    const tokens = usage.input + usage.cacheWrite + usage.output;
    // A hair under, because omp's dollars are floating point.
    return usage.cost.total < (limit.usd ?? Infinity) - 1e-6 && tokens < (limit.tokens ?? Infinity);
  }

  /** Pick up the calls that omp only writes down: side calls, and the advisor's turns. */
  sweep(ctx: ExtensionContext): void {
    const entries = ctx.sessionManager.getEntries();
    for (const entry of entries.slice(this.#entries)) {
      if (entry.type !== "model_usage") continue;
      const call = { ...entry, timestamp: Date.parse(entry.timestamp) };
      this.#add(ctx, idOf(entry.id, call), call, "side");
    }
    this.#entries = entries.length;

    const folder = ctx.sessionManager.getSessionFile()?.replace(/\.jsonl$/, "");
    if (!folder || !existsSync(folder)) return;
    for (const name of readdirSync(folder).filter((name) => /^__advisor\b.*\.jsonl$/.test(name))) {
      for (const line of this.#newLines(join(folder, name))) {
        const { id, message } = line.includes('"usage"') ? JSON.parse(line) : { id: "" };
        if (message?.role === "assistant") this.#add(ctx, idOf(id, message), message, "advisor");
      }
    }
  }

  #newLines(path: string): string[] {
    const file = openSync(path, "r");
    try {
      const size = fstatSync(file).size;
      const from = Math.min(this.#offsets.get(path) ?? 0, size);
      const added = Buffer.alloc(size - from);
      readSync(file, added, 0, added.length, from);
      const whole = added.lastIndexOf("\n") + 1;
      this.#offsets.set(path, from + whole);
      return added.toString("utf8", 0, whole).split("\n");
    } finally {
      closeSync(file);
    }
  }

  #add(ctx: ExtensionContext, id: string, call: Call, source: Source): void {
    const { usage, provider, model, timestamp } = call;
    const extra = usage.orchestration;
    const tokens = {
      input: usage.input + (extra?.input ?? 0),
      output: usage.output + (extra?.output ?? 0),
      cache_read: usage.cacheRead + (extra?.cacheRead ?? 0),
      cache_write: usage.cacheWrite,
    };
    if (timestamp < this.#since || !Object.values(tokens).some(Boolean)) return;
    const account = source === "turn" ? this.adapter.account(ctx, provider) : undefined;
    this.outbox.push({
      id,
      at: timestamp / 1000,
      provider,
      model,
      ...tokens,
      long_lived: Boolean(usage.cttl?.ephemeral1h),
      usd: usage.cost.total || 0,
      account: account ? digest(account).slice(0, 8) : "unknown",
      source,
    });
  }
}

function idOf(owner: string, call: Call): string {
  return digest([owner, call.timestamp, call.provider, call.model, call.responseId]);
}
