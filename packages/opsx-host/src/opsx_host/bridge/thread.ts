// One omp session, main or subagent, and its conversation with the sidecar.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./adapter";
import { Briefing } from "./briefing";
import { apply, notify } from "./effects";
import { nameOf } from "./facts";
import { Frame } from "./frame";
import { History, memoryOf } from "./history";
import { Latch } from "./latch";
import { Meter } from "./meter";
import { Overrides } from "./overrides";
import { Prefixes } from "./prefix";
import { type Effect, type Event, find } from "./protocol";
import { masked } from "./secrets";
import type { Sidecar } from "./sidecar";
import type { Supervisor } from "./supervisor";
import { type Letter, Unsent } from "./unsent";

// The events before which omp's own records are searched for uses.
const SWEEPING = ["request", "idle", "end", "command"];

const LULL_MS = 250;

export class Thread {
  readonly root: Thread;
  readonly briefing: Briefing;
  readonly meter: Meter;
  readonly frame: Frame;
  readonly prefixes = new Prefixes();
  /** The sessions of its subagents, by the id that a `task` result gives them. */
  readonly children = new Map<string, string>();
  /** The tool calls of which the sidecar has heard, and whose results it therefore awaits. */
  readonly announced = new Set<string>();
  readonly latch: Latch;
  readonly history = new History();
  /** Whether omp has sent `session_start`. */
  started = false;
  /** The name of a subagent's agent. */
  agent: string | null = null;
  readonly #overrides: Overrides;
  readonly #unsent: Unsent;
  /** In a main session: the threads whose uses are waiting for a sidecar. */
  readonly #owing = new Set<Thread>();
  #lull: NodeJS.Timeout | undefined;
  #answeredBy: unknown;
  #paying: Promise<unknown> = Promise.resolve();
  /** Any event may start the session's introduction, whose selection must wait for this fetch. */
  #firstUsage: Promise<void> | undefined;
  /** Why the session began, until a sidecar has been told. */
  #reason: string | undefined = "start";
  #introduced:
    | { to: Sidecar; id: string; cwd: string; done: Promise<void>; stale?: true }
    | undefined;

  constructor(
    readonly pi: ExtensionAPI,
    public ctx: ExtensionContext,
    readonly adapter: Adapter,
    readonly supervisor: Supervisor,
    private readonly parent: Thread | undefined,
    twins: string[][],
  ) {
    this.root = parent?.root ?? this;
    this.#overrides = new Overrides(adapter, adapter.settings(ctx));
    this.briefing = parent?.briefing ?? new Briefing(adapter, this.#overrides, twins);
    this.meter = new Meter(adapter);
    this.frame = new Frame(adapter);
    this.latch = parent?.latch ?? new Latch(pi);
    this.#unsent = new Unsent(adapter.host.getAgentDir());
    if (!parent) return;
    const record = adapter.agent(ctx);
    const init = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "session_init");
    this.agent = init?.agent ?? record?.displayName ?? "task";
    if (record) parent.children.set(record.id, this.id);
  }

  get id(): string {
    return this.ctx.sessionManager.getSessionId();
  }

  async begin(reason: string): Promise<void> {
    this.#reason = reason;
    this.meter.restart();
    this.frame.restart();
    if (!this.parent) this.latch.restore(this.ctx);
    if (this.#introduced) this.#introduced.stale = true;
    if (!this.parent) this.#firstUsage = this.refreshUsage();
    await this.#run((sidecar) => this.#introduce(sidecar));
    if (!this.parent && this.ctx.hasUI) await this.send({ type: "lull" });
  }

  /** Let the sidecar draw a moment from now, when nobody is likely to be waiting for it. */
  lull(): void {
    if (!this.ctx.hasUI || this.#lull) return;
    this.#lull = setTimeout(() => {
      this.#lull = undefined;
      this.send({ type: "lull" }).catch(() => {});
    }, LULL_MS).unref();
  }

  /** Send how a request ended. A success like the one before is no news, so only its cost goes. */
  async report(event: Event): Promise<void> {
    const plain = event.error === null && event.model === nameOf(this.adapter.model(this.ctx));
    const outcome = plain ? event.model : undefined;
    const known = outcome !== undefined && outcome === this.#answeredBy;
    this.#answeredBy = outcome;
    await this.send(known ? undefined : event);
  }

  refreshUsage(fresh = false): Promise<void> {
    return this.briefing.fetchUsage(this.root.ctx, fresh);
  }

  /** Send an event and apply its effects. The result is undefined while the sidecar is down. */
  async send(
    event: Event | undefined,
    options: { briefed?: boolean } = {},
  ): Promise<Effect[] | undefined> {
    if (event && SWEEPING.includes(event.type)) this.#attempt(() => this.meter.sweep(this.ctx));
    const prefixes = this.prefixes.hold();
    const effects = await this.#run(async (sidecar) => {
      await this.#introduce(sidecar);
      for (const thread of new Set([...this.root.#owing, this]))
        await thread.#pay(sidecar, prefixes);
      if (options.briefed) {
        await this.root.#exchange(sidecar, await this.briefing.event(this.root.ctx, sidecar));
      }
      return event ? this.#exchange(sidecar, event) : [];
    });
    if (!effects && this.meter.outbox.length) {
      this.root.#owing.add(this);
      this.#attempt(() =>
        this.#unsent.keep(this.id, [...this.#openings(), [this.id, this.#used()]]),
      );
    }
    return effects;
  }

  /** Deliver the uses in the outbox. No event overtakes them, so every gate sees their cost. */
  #pay(sidecar: Sidecar, prefixes: () => object): Promise<void> {
    const paid = this.#paying.then(async () => {
      const count = this.meter.outbox.length;
      if (!count) return;
      const used = this.#used();
      await this.#introduce(sidecar);
      const effects = await this.#exchange(sidecar, used);
      this.meter.outbox.splice(0, count);
      if (this.root.#owing.delete(this)) this.#unsent.drop(this.id);
      else if (find(effects, "fetch"))
        await this.#exchange(sidecar, { type: "prefixes", ...prefixes() });
    });
    this.#paying = paid.catch(() => {});
    return paid;
  }

  /** A file that cannot be read or written must not keep an event from the gate. */
  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.pi.logger.warn(`opsx: ${error}`);
    }
  }

  #used(): Event {
    return { type: "used", uses: [...this.meter.outbox] };
  }

  #run<T>(work: (sidecar: Sidecar) => Promise<T>): Promise<T | undefined> {
    return this.supervisor.run(work, (text) => notify(this.root.ctx, text, "warning"));
  }

  /** A sidecar knows nothing when it starts, so every session is introduced to each one. */
  #introduce(sidecar: Sidecar): Promise<void> {
    const last = this.#introduced?.to === sidecar ? this.#introduced : undefined;
    const { id, ctx } = this;
    // `/move` takes a session to another project without any event.
    if (last?.id === id && last.cwd === ctx.cwd && !last.stale) return last.done;
    this.#introduced = { to: sidecar, id, cwd: ctx.cwd, done: this.#start(sidecar, last?.id) };
    return this.#introduced.done;
  }

  async #start(sidecar: Sidecar, previous: string | undefined): Promise<void> {
    const { ctx, adapter, parent } = this;
    this.#answeredBy = undefined;
    if (previous) await sidecar.send(previous, { type: "end" });
    if (parent) await parent.#introduce(sidecar);
    await this.#firstUsage;
    const briefed = sidecar.send(this.id, await this.briefing.event(this.root.ctx, sidecar));
    briefed.catch(() => {});
    for (const name of parent ? [] : this.#unsent.waiting()) {
      await this.#unsent
        .deliver(name, sidecar)
        .catch((error) => this.pi.logger.warn(`opsx: ${error}`));
    }
    const start = {
      type: "start",
      reason: this.#reason ?? "restart",
      has_history: ctx.sessionManager.getBranch().some((entry) => entry.type === "message"),
      model: nameOf(adapter.model(ctx)),
    };
    const replies = [this.#opening(), start].map((event) => this.#exchange(sidecar, event));
    const launching = !parent && start.reason === "start";
    if (launching)
      this.#exchange(sidecar, { type: "launched", skills: adapter.skills(ctx) }).catch(() => {});
    // omp loads a model's tokenizer at the first count. Let it do so when it would only be waiting:
    // for Python to come up, and then, on the selected model, for the answer to `launched`.
    const count = () => this.#attempt(() => ctx.getContextUsage());
    if (launching && sidecar.starting) setImmediate(count);
    await Promise.all([briefed, ...replies]);
    // A switch that was announced meanwhile still has its own reason to tell.
    if (this.#reason === start.reason) this.#reason = undefined;
    if (launching) count();
  }

  #opening(): Event {
    const { ctx, adapter, parent } = this;
    const entries = ctx.sessionManager.getBranch();
    return {
      type: "open",
      cwd: ctx.cwd,
      agent_dir: adapter.host.getAgentDir(),
      agent_db: adapter.agentDb,
      parent: parent?.id ?? null,
      agent: this.agent,
      card: masked(entries.findLast((entry) => entry.type === "session_init")?.task ?? ""),
      memory: memoryOf(entries),
    };
  }

  #openings(): Letter[] {
    return [...(this.parent ? this.parent.#openings() : []), [this.id, this.#opening()]];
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
