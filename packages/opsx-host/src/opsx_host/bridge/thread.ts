// One omp session, main or subagent, and its conversation with the sidecar.

import type { AssistantMessage } from "@oh-my-pi/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./adapter";
import type { Calls, Source } from "./adapter/calls";
import { type Allowance, Allowances } from "./allowances";
import { Briefing } from "./briefing";
import { apply, notify } from "./effects";
import { nameOf } from "./facts";
import { Frame } from "./frame";
import { admitsSideCall, retriesTurn } from "./gate";
import { History, lastEntry, MEMORY_ENTRY, TERMS_ENTRY } from "./history";
import { Meter } from "./meter";
import { Overrides } from "./overrides";
import type { Install } from "./plugin";
import { digest, Prefixes } from "./prefix";
import { type Effect, type Event, find } from "./protocol";
import { masked, plainWords } from "./secrets";
import type { Sidecar } from "./sidecar";
import type { Supervisor } from "./supervisor";
import { type Letter, Unsent } from "./unsent";

const LULL_MS = 250;

export class Thread {
  readonly root: Thread;
  readonly briefing: Briefing;
  readonly meter = new Meter();
  readonly frame: Frame;
  readonly prefixes = new Prefixes();
  /** The sessions of its subagents, by the id that a `task` result gives them. */
  readonly children = new Map<string, string>();
  /** The tool calls of which the sidecar has heard, and whose results it therefore awaits. */
  readonly announced = new Set<string>();
  readonly allowances: Allowances;
  allowance: Allowance | undefined;
  /** Whether the user knows that it has halted for want of a sidecar. */
  toldOfHalt = false;
  readonly history = new History();
  /** Whether omp has sent `session_start`. */
  started = false;
  /** The name of a subagent's agent. */
  agent: string | null = null;
  readonly #overrides: Overrides;
  readonly #unsent: Unsent;
  /** In a main session: the threads whose uses are waiting for a sidecar. */
  readonly #owing = new Set<Thread>();
  #ended = false;
  /** A card that no sidecar has read, as it may be written to disk. */
  #storedCard = "";
  #lull: NodeJS.Timeout | undefined;
  #answeredBy: unknown;
  #lastError: number | undefined;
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
    private readonly calls: Calls,
    readonly install: Install,
    private readonly parent: Thread | undefined,
  ) {
    this.root = parent?.root ?? this;
    this.#overrides = new Overrides(adapter, adapter.settings(ctx));
    this.briefing =
      parent?.briefing ?? new Briefing(adapter, this.#overrides, install.compare_keys);
    this.frame = new Frame(adapter);
    this.allowances = parent?.allowances ?? new Allowances(pi);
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

  get hasUnbookedUses(): boolean {
    return this.root.#owing.size > 0;
  }

  /** Say that the sidecar is down, and what that means for this session's caps. */
  get downNotice(): string {
    const { down, uncapped } = this.install.words;
    return (this.root.allowance ? down : uncapped).replace("{cause}", () => this.supervisor.cause);
  }

  /** Meter every model call of the session, and put those made on the side through the gate. */
  watchCalls(): void {
    const session = this.adapter.agent(this.ctx)?.session;
    if (!session) return;
    this.calls.watch(session, {
      permit: async (model) => {
        if (!(await admitsSideCall(this, model))) throw new Error(this.install.words.paused);
      },
      answered: (message, source) => this.#record(message, source),
      retrier: () =>
        this.allowance?.holds_errors
          ? (error, signal) => retriesTurn(this, error, signal)
          : undefined,
    });
  }

  /** omp shows the payloads of the advisor and of other calls on the side too. */
  sawPayload(payload: unknown): void {
    if (this.calls.inTurn) this.prefixes.saw(payload);
  }

  /** Replace every credential that omp holds, in data that is going to be stored. */
  async masked<T>(data: T): Promise<T> {
    return masked(data, await this.adapter.secrets(this.root.ctx));
  }

  log(error: unknown): void {
    this.pi.logger.warn(`opsx: ${error}`);
  }

  async end(): Promise<void> {
    await this.send({ type: "end" });
    // A call that is still under way introduces the session again.
    this.#ended = true;
    this.#introduced = undefined;
  }

  async begin(reason: string): Promise<void> {
    this.#reason = reason;
    this.frame.restart();
    if (!this.parent) this.allowances.restore(this.ctx);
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
  async report(message: AssistantMessage): Promise<void> {
    const model = `${message.provider}/${message.model}`;
    if (message.stopReason === "error") return this.#reportError(message, model);
    const outcome = model === nameOf(this.adapter.model(this.ctx)) ? model : undefined;
    const known = outcome !== undefined && outcome === this.#answeredBy;
    this.#answeredBy = outcome;
    await this.send(known ? undefined : { type: "response", model });
    // The next request takes along whatever this finds.
    void this.refreshUsage();
  }

  async #reportError(message: AssistantMessage, model: string): Promise<void> {
    // An error that was held back from omp has been reported already.
    if (this.#lastError === message.timestamp) return;
    this.#lastError = message.timestamp;
    this.#answeredBy = undefined;
    // Some wires quote the body as it came, where JSON may have escaped Chinese text.
    const errorMessage = (message.errorMessage ?? "").replace(/\\u[0-9a-f]{4}/gi, (code) =>
      JSON.parse(`"${code}"`),
    );
    const error = plainWords(errorMessage).toWellFormed();
    const classified = await this.adapter.classify({ ...message, errorMessage });
    await this.send({ type: "response", model, error, ...classified });
    if (classified.flags.includes("usage_limit")) await this.refreshUsage(true);
  }

  refreshUsage(fresh = false): Promise<void> {
    return this.briefing.fetchUsage(this.root.ctx, fresh);
  }

  /** Send an event and apply its effects. The result is undefined while the sidecar is down. */
  async send(
    event: Event | undefined,
    options: { briefed?: boolean } = {},
  ): Promise<Effect[] | undefined> {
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
      this.#storedCard = await this.masked(`${this.#opening().card}`).catch(() => "");
      await this.#paying;
      this.#keepUses();
    }
    return effects;
  }

  /** Put the uses that are not booked on disk, from where any omp can deliver them. */
  #keepUses(): void {
    if (!this.meter.outbox.length) return;
    this.root.#owing.add(this);
    const letters: Letter[] = [...this.#openings(), [this.id, this.#used()]];
    this.#attempt(() => this.#unsent.keep(this.id, letters));
  }

  #record(message: AssistantMessage, source: Source): void {
    const item = (source === "turn" && this.allowance?.item) || null;
    const use = this.meter.record(message, source, item);
    this.allowances.count(use);
    if (source === "turn" && message.usage.totalTokens) this.prefixes.answered();
    if (this.#ended) this.#keepUses();
    const named = this.#paying.then(async () => {
      const account = await this.adapter.account(this.ctx, use.provider);
      if (account) use.account = digest(account).slice(0, 8);
    });
    this.#paying = named.catch((error) => this.log(error));
    // A turn's cost goes with the event that follows it.
    if (source !== "turn" || this.#ended)
      this.#paying.then(() => this.send(undefined)).catch((error) => this.log(error));
  }

  /** Deliver the uses in the outbox. No event overtakes them, so every gate sees their cost. */
  #pay(sidecar: Sidecar, prefixes: () => object): Promise<void> {
    const paid = this.#paying.then(async () => {
      if (!this.meter.outbox.length) return;
      await this.#introduce(sidecar);
      const count = this.meter.outbox.length;
      const effects = await this.#exchange(sidecar, this.#used());
      const booked = find(effects, "booked")?.ids ?? [];
      this.meter.booked(booked);
      if (booked.length < count) this.#keepUses();
      else if (this.root.#owing.delete(this)) this.#unsent.drop(this.id);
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
      this.log(error);
    }
  }

  #used(): Event {
    return { type: "used", uses: [...this.meter.outbox] };
  }

  #run<T>(work: (sidecar: Sidecar) => Promise<T>): Promise<T | undefined> {
    return this.supervisor.run(work, () => notify(this.root.ctx, this.downNotice, "warning"));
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
      await this.#unsent.deliver(name, sidecar).catch((error) => this.log(error));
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
    const terms = lastEntry(ctx, TERMS_ENTRY);
    return {
      type: "open",
      cwd: ctx.cwd,
      agent_dir: adapter.host.getAgentDir(),
      agent_db: adapter.agentDb,
      parent: parent?.id ?? null,
      agent: this.agent,
      // Once a card has been read, its terms stand for it.
      card: terms ? "" : (entries.findLast((entry) => entry.type === "session_init")?.task ?? ""),
      terms,
      tools: adapter.tools(ctx),
      memory: lastEntry(ctx, MEMORY_ENTRY),
    };
  }

  #openings(): Letter[] {
    const stored = { ...this.#opening(), card: this.#storedCard };
    return [...(this.parent ? this.parent.#openings() : []), [this.id, stored]];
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
