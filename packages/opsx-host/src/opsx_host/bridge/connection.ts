// Opens a thread's session in each new sidecar, and exchanges its events for effects.

import { apply } from "./effects";
import { nameOf } from "./facts";
import type { Effect, Event, EventOf, StartReason } from "./protocol";
import type { Sidecar } from "./sidecar";
import type { Thread } from "./thread";
import { lastEntry, lastRequestTokens, MEMORY_ENTRY, TERMS_ENTRY } from "./transcript";
import type { Unsent } from "./unsent";

/** The session as one sidecar was told of it. */
interface Opened {
  sidecar: Sidecar;
  id: string;
  cwd: string;
  done: Promise<void>;
  stale?: true;
}

export class Connection {
  #opened: Opened | undefined;
  /** Why the session began, until a sidecar has been told. */
  #reason: StartReason | undefined = "start";
  /** Any event may open the session, and the selection of models must wait for this fetch. */
  #firstUsage: Promise<void> | undefined;

  constructor(
    private readonly thread: Thread,
    private readonly unsent: Unsent,
  ) {}

  /** omp has started or switched the session, so the next `open` tells the sidecar again. */
  restart(reason: StartReason): void {
    this.#reason = reason;
    if (this.#opened) this.#opened.stale = true;
    if (this.thread.isMain) this.#firstUsage = this.thread.refreshUsage();
  }

  /** The sidecar has been told that the session ended. */
  forget(): void {
    this.#opened = undefined;
  }

  /** Tell this sidecar of the session, unless it knows. A new sidecar knows no session. */
  open(sidecar: Sidecar): Promise<void> {
    const last = this.#opened?.sidecar === sidecar ? this.#opened : undefined;
    const { id, ctx } = this.thread;
    // `/move` takes a session to another project without any event.
    if (last?.id === id && last.cwd === ctx.cwd && !last.stale) return last.done;
    this.#opened = { sidecar, id, cwd: ctx.cwd, done: this.#start(sidecar, last?.id) };
    return this.#opened.done;
  }

  /** Send one event and apply its effects. An effect that fails is reported to the sidecar. */
  async exchange(sidecar: Sidecar, event: Event): Promise<Effect[]> {
    const effects = await sidecar.send(this.thread.id, event);
    for (const effect of effects) {
      try {
        await apply(effect, this.thread, event);
      } catch (error) {
        if (event.type === "failed") continue;
        await this.exchange(sidecar, {
          type: "failed",
          effect: effect.type,
          during: event.type,
          error: `${error}`,
        });
      }
    }
    return effects;
  }

  openEvent(): EventOf<"open"> {
    const { ctx, adapter, parent, agent } = this.thread;
    const init = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "session_init");
    const terms = lastEntry(ctx, TERMS_ENTRY);
    return {
      type: "open",
      cwd: ctx.cwd,
      agent_dir: adapter.host.getAgentDir(),
      agent_db: adapter.agentDb,
      parent: parent?.id ?? null,
      agent,
      // Once a card has been read, its terms stand for it.
      card: terms ? "" : (init?.task ?? ""),
      terms,
      tools: adapter.tools(ctx),
      memory: lastEntry(ctx, MEMORY_ENTRY),
    };
  }

  async #start(sidecar: Sidecar, previousId: string | undefined): Promise<void> {
    const { thread } = this;
    const { ctx, adapter } = thread;
    thread.responses.reset();
    if (previousId) await sidecar.send(previousId, { type: "end" });
    if (thread.parent) await thread.parent.connection.open(sidecar);
    await this.#firstUsage;
    const factsSent = sidecar.send(thread.id, await thread.facts.event(thread.root.ctx, sidecar));
    // It is awaited below, and must not count as an unhandled rejection until then.
    factsSent.catch(() => {});
    for (const name of thread.isMain ? this.unsent.waiting() : []) {
      await this.unsent.deliver(name, sidecar).catch((error) => thread.log(error));
    }
    const start: EventOf<"start"> = {
      type: "start",
      reason: this.#reason ?? "restart",
      has_history: ctx.sessionManager.getBranch().some((entry) => entry.type === "message"),
      model: nameOf(adapter.model(ctx)),
      tokens: lastRequestTokens(ctx),
    };
    const replies = [this.openEvent(), start].map((event) => this.exchange(sidecar, event));
    const launching = thread.isMain && start.reason === "start";
    if (launching) {
      this.exchange(sidecar, { type: "launched", skills: adapter.skills(ctx) }).catch(() => {});
      if (sidecar.starting) setImmediate(() => this.#loadTokenizer());
    }
    await Promise.all([factsSent, ...replies]);
    // If omp switched the session meanwhile, that reason has yet to be told.
    if (this.#reason === start.reason) this.#reason = undefined;
    // The selected model may have another tokenizer.
    if (launching) this.#loadTokenizer();
  }

  /** omp loads a model's tokenizer at its first count. Have it do so while Python is busy. */
  #loadTokenizer(): void {
    try {
      this.thread.ctx.getContextUsage();
    } catch (error) {
      this.thread.log(error);
    }
  }
}
