// One omp session, main or subagent, and its conversation with the sidecar.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { getAgentDbPath } from "@oh-my-pi/pi-utils";
import type { Adapter } from "./adapter";
import { Briefing } from "./briefing";
import { apply, MEMORY_ENTRY, notify } from "./effects";
import { nameOf } from "./facts";
import { Overrides } from "./overrides";
import type { Effect, Event } from "./protocol";
import type { Sidecar } from "./sidecar";
import type { Supervisor } from "./supervisor";

export class Thread {
  readonly root: Thread;
  readonly briefing: Briefing;
  readonly #overrides: Overrides;
  /** Why the session began, until a sidecar has been told. */
  #reason: string | undefined = "start";
  #introduced: { to: Sidecar; id: string; done: Promise<void>; stale?: true } | undefined;

  constructor(
    readonly pi: ExtensionAPI,
    public ctx: ExtensionContext,
    readonly adapter: Adapter,
    readonly supervisor: Supervisor,
    private readonly parent: Thread | undefined,
  ) {
    this.root = parent?.root ?? this;
    this.#overrides = new Overrides(adapter, adapter.settings(ctx));
    this.briefing = parent?.briefing ?? new Briefing(adapter, this.#overrides);
  }

  get id(): string {
    return this.ctx.sessionManager.getSessionId();
  }

  async begin(reason: string): Promise<void> {
    this.#reason = reason;
    if (this.#introduced) this.#introduced.stale = true;
    await this.refreshUsage();
    await this.#run((sidecar) => this.#introduce(sidecar));
  }

  refreshUsage(fresh = false): Promise<void> {
    return this.briefing.fetchUsage(this.root.ctx, fresh);
  }

  /** Send an event and apply its effects. The result is undefined while the sidecar is down. */
  send(event: Event, options: { briefed?: boolean } = {}): Promise<Effect[] | undefined> {
    return this.#run(async (sidecar) => {
      await this.#introduce(sidecar);
      if (options.briefed) {
        await this.root.#exchange(sidecar, await this.briefing.event(this.root.ctx, sidecar));
      }
      return this.#exchange(sidecar, event);
    });
  }

  #run<T>(work: (sidecar: Sidecar) => Promise<T>): Promise<T | undefined> {
    return this.supervisor.run(work, (text) => notify(this.root.ctx, text, "warning"));
  }

  /** A sidecar knows nothing when it starts, so every session is introduced to each one. */
  #introduce(sidecar: Sidecar): Promise<void> {
    const last = this.#introduced?.to === sidecar ? this.#introduced : undefined;
    if (last?.id === this.id && !last.stale) return last.done;
    this.#introduced = { to: sidecar, id: this.id, done: this.#start(sidecar, last?.id) };
    return this.#introduced.done;
  }

  async #start(sidecar: Sidecar, previous: string | undefined): Promise<void> {
    const { ctx, adapter, parent } = this;
    if (previous) await sidecar.send(previous, { type: "end" });
    if (parent) await parent.#introduce(sidecar);
    const entries = ctx.sessionManager.getBranch();
    const init = entries.findLast((entry) => entry.type === "session_init");
    const memory = entries.findLast(
      (entry) => entry.type === "custom" && entry.customType === MEMORY_ENTRY,
    );
    const agent = adapter.agent(ctx);
    await this.#exchange(sidecar, {
      type: "open",
      cwd: ctx.cwd,
      agent_dir: adapter.host.getAgentDir(),
      agent_db: getAgentDbPath(),
      parent: parent?.id ?? null,
      agent: init?.agent ?? (parent ? agent?.displayName : null),
      card: init?.task ?? "",
      memory: memory?.type === "custom" ? memory.data : null,
    });
    await this.root.#exchange(sidecar, await this.briefing.event(this.root.ctx, sidecar));
    await this.#exchange(sidecar, {
      type: "start",
      reason: this.#reason ?? "restart",
      has_history: entries.some((entry) => entry.type === "message"),
      model: nameOf(ctx.models.current()),
    });
    this.#reason = undefined;
  }

  async #exchange(sidecar: Sidecar, event: Event): Promise<Effect[]> {
    const effects = await sidecar.send(this.id, event);
    const target = { ...this, overrides: this.#overrides, screen: this.root.ctx };
    for (const effect of effects) {
      try {
        await apply(effect, target);
      } catch (error) {
        const failed = { type: "failed", effect: effect.type, during: event.type };
        if (event.type !== "failed")
          await this.#exchange(sidecar, { ...failed, error: `${error}` });
      }
    }
    return effects;
  }
}
