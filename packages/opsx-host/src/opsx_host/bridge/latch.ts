// Remembers which agents were last halted, so that a gate stays shut while no sidecar answers.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";

const ENTRY = "opsx-halted";

/** The main session's name is null. */
type Agent = string | null;

export class Latch {
  #halted = new Set<Agent>();

  constructor(private readonly pi: ExtensionAPI) {}

  restore(ctx: ExtensionContext): void {
    const entries = ctx.sessionManager.getBranch();
    const last = entries.findLast((entry) => entry.type === "custom" && entry.customType === ENTRY);
    this.#halted = new Set(last?.type === "custom" ? (last.data as Agent[]) : []);
  }

  /** Say whether to halt a request. `ruling` is the sidecar's answer, if there was one. */
  halts(agent: Agent, ruling: boolean | undefined): boolean {
    if (ruling === undefined) return this.#halted.has(agent) || this.#halted.has(null);
    if (ruling !== this.#halted.has(agent)) {
      this.#halted[ruling ? "add" : "delete"](agent);
      this.pi.appendEntry(ENTRY, [...this.#halted]);
    }
    return ruling;
  }
}
