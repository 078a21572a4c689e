// Tells the sidecar how each of a thread's requests ended.

import type { AssistantMessage } from "@oh-my-pi/pi-ai";
import { nameOf } from "./facts";
import { plainWords } from "./secrets";
import type { Thread } from "./thread";

export class Responses {
  /** The session's own model, if the sidecar knows that it answered the last request. */
  #answeredBy: string | undefined;
  #lastErrorAt: number | undefined;

  constructor(private readonly thread: Thread) {}

  /** Have the next success reported in full. */
  reset(): void {
    this.#answeredBy = undefined;
  }

  /** Report an answer or an error. Of a success like the one before, only the cost is sent. */
  async report(message: AssistantMessage): Promise<void> {
    const { thread } = this;
    const model = `${message.provider}/${message.model}`;
    if (message.stopReason === "error") return this.#reportError(message, model);
    const isOwnModel = model === nameOf(thread.adapter.model(thread.ctx));
    const known = isOwnModel && model === this.#answeredBy;
    this.#answeredBy = isOwnModel ? model : undefined;
    await thread.send(known ? undefined : { type: "response", model });
    // The next request takes along whatever this finds.
    void thread.refreshUsage();
  }

  async #reportError(message: AssistantMessage, model: string): Promise<void> {
    const { thread } = this;
    // An error that was held back from omp has been reported already.
    if (this.#lastErrorAt === message.timestamp) return;
    this.#lastErrorAt = message.timestamp;
    this.reset();
    const errorMessage = unescapeUnicode(message.errorMessage ?? "");
    const error = plainWords(errorMessage).toWellFormed();
    const classified = await thread.adapter.classify({ ...message, errorMessage });
    await thread.send({ type: "response", model, error, ...classified });
    if (classified.flags.includes("usage_limit")) await thread.refreshUsage(true);
  }
}

/** Some providers' errors quote the body as it came, where JSON may have escaped Chinese text. */
function unescapeUnicode(text: string): string {
  return text.replace(/\\u[0-9a-f]{4}/gi, (code) => JSON.parse(`"${code}"`));
}
