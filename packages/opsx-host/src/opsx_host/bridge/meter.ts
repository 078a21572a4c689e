// One session's uses of models, each kept until the sidecar has booked it.

import { randomUUID } from "node:crypto";
import type { AssistantMessage } from "@oh-my-pi/pi-ai";
import type { EffectOf, Source, Use } from "./protocol";

type Quiet = EffectOf<"quiet">;

/** Money at list price, and the tokens that a cap counts. */
export interface Spend {
  usd: number;
  tokens: number;
}

export class Meter {
  outbox: Use[] = [];
  #quiet: Quiet | undefined;
  #sinceRequest: Spend | undefined;

  record(message: AssistantMessage, source: Source, item: string | null): Use {
    const { usage, provider, model, timestamp } = message;
    const extra = usage.orchestration;
    const use = {
      id: randomUUID(),
      at: timestamp / 1000,
      provider,
      model,
      input: (usage.input || 0) + (extra?.input || 0),
      output: (usage.output || 0) + (extra?.output || 0),
      cache_read: (usage.cacheRead || 0) + (extra?.cacheRead || 0),
      cache_write: usage.cacheWrite || 0,
      long_lived: Boolean(usage.cttl?.ephemeral1h),
      usd: usage.cost?.total || 0,
      account: `${provider}:unknown`,
      source,
      item,
    };
    this.outbox.push(use);
    const before = this.#sinceRequest ?? { usd: 0, tokens: 0 };
    this.#sinceRequest = { usd: before.usd + use.usd, tokens: before.tokens + tokensOf(use) };
    return use;
  }

  booked(ids: string[]): void {
    const booked = new Set(ids);
    this.outbox = this.outbox.filter((use) => !booked.has(use.id));
  }

  /** A request is leaving. `quiet` is how much its answer may cost before a warning is due. */
  expect(quiet: Quiet | undefined): void {
    this.#quiet = quiet;
    this.#sinceRequest = undefined;
  }

  /** Whether the answer cost so little that the sidecar need not hear of plain tool results. */
  get quiet(): boolean {
    const [limit, spend] = [this.#quiet, this.#sinceRequest];
    return Boolean(limit && spend && isWithin(spend, limit));
  }
}

export function tokensOf(use: Use): number {
  return use.input + use.cache_write + use.output;
}

export function isWithin(spend: Spend, limit: { usd: number | null; tokens: number | null }) {
  // Slightly under the limit, because omp's dollars are floating point.
  return spend.usd < (limit.usd ?? Infinity) - 1e-6 && spend.tokens < (limit.tokens ?? Infinity);
}
