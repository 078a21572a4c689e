// What opsx keeps in a session's file, and what becomes of it when the transcript is cut.

import type { ExtensionContext, SessionManager } from "@oh-my-pi/pi-coding-agent";

export const MEMORY_ENTRY = "opsx";
export const TERMS_ENTRY = "opsx-terms";

/** The data of a session's newest entry of one of our types. */
export function lastEntry(ctx: ExtensionContext, type: string): unknown {
  const entries = ctx.sessionManager.getBranch();
  const last = entries.findLast((entry) => entry.type === "custom" && entry.customType === type);
  return last?.type === "custom" ? last.data : null;
}

/** The size of the conversation, as the provider last counted it. */
export function lastRequestTokens(ctx: ExtensionContext): number {
  for (const entry of ctx.sessionManager.getBranch().toReversed()) {
    if (entry.type !== "message" || entry.message.role !== "assistant") continue;
    const { input, cacheRead, cacheWrite } = entry.message.usage;
    if (input + cacheRead + cacheWrite > 0) return input + cacheRead + cacheWrite;
  }
  return 0;
}

export class Transcript {
  #memory: unknown = null;
  #cut: string | null | undefined;

  /** Call before the user goes back to an earlier message. */
  beforeRewind(ctx: ExtensionContext): void {
    this.#memory = lastEntry(ctx, MEMORY_ENTRY);
  }

  /** Going back undoes no work on disk, so what the sidecar remembers comes along. */
  afterRewind(ctx: ExtensionContext): void {
    this.#cut = null;
    if (this.#memory)
      (ctx.sessionManager as SessionManager).appendCustomEntry(MEMORY_ENTRY, this.#memory);
  }

  /** Whether messages have left the model's context since this was last asked. */
  wasCut(ctx: ExtensionContext): boolean {
    const before = this.#cut;
    this.#cut = ctx.sessionManager
      .getBranch()
      .findLast((entry) => entry.type === "compaction" || entry.type === "reset_boundary")?.id;
    return this.#cut !== before;
  }
}
