// What may still be spent when the sidecar does not answer: each thread's last allowance.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { isWithin, type Spend, tokensOf } from "./meter";
import type { EffectOf, Use } from "./protocol";
import { lastEntry } from "./transcript";

const HALTED_ENTRY = "opsx-halted";

type Allow = EffectOf<"allow">;
/** The main session's name is null. */
type Agent = string | null;

/** An `allow` effect, and what all threads had spent when it came. */
export interface Allowance extends Allow {
  spentBefore: Spend;
}

/** Threads draw on the same caps, so what any of them spends counts against every allowance. */
export class Allowances {
  #spent: Spend = { usd: 0, tokens: 0 };
  /** The providers whose latest request was on a plan. */
  readonly #plans = new Set<string>();
  #halted = new Set<Agent>();

  constructor(private readonly pi: ExtensionAPI) {}

  /** Who was halted is kept in the session's file, so that a restart of omp lifts no pause. */
  restore(ctx: ExtensionContext): void {
    this.#halted = new Set(lastEntry(ctx, HALTED_ENTRY) as Agent[] | null);
  }

  grant(allow: Allow, model: string | null): Allowance {
    if (allow.metered) this.#plans.delete(providerOf(model));
    else this.#plans.add(providerOf(model));
    return { ...allow, spentBefore: this.#spent };
  }

  setHalted(agent: Agent, halted: boolean): void {
    if (halted === this.#halted.has(agent)) return;
    if (halted) this.#halted.add(agent);
    else this.#halted.delete(agent);
    this.pi.appendEntry(HALTED_ENTRY, [...this.#halted]);
  }

  count(use: Use): void {
    const usd = this.#plans.has(use.provider) ? 0 : use.usd;
    this.#spent = { usd: this.#spent.usd + usd, tokens: this.#spent.tokens + tokensOf(use) };
  }

  /** Whether a request may leave. Without an allowance, no cap is known. */
  covers(agent: Agent, allowance: Allowance | undefined, model: string | null): boolean {
    if (this.#halted.has(agent) || this.#halted.has(null)) return false;
    if (!allowance) return true;
    const since = {
      usd: this.#spent.usd - allowance.spentBefore.usd,
      tokens: this.#spent.tokens - allowance.spentBefore.tokens,
    };
    const onPlan = this.#plans.has(providerOf(model));
    return isWithin(since, onPlan ? { ...allowance, usd: null } : allowance);
  }
}

function providerOf(model: string | null): string {
  return model?.split("/")[0] ?? "";
}
