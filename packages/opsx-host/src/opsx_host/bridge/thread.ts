// One omp session, main or subagent: its state, and the way to send its events to the sidecar.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./adapter";
import type { Calls } from "./adapter/calls";
import { type Allowance, Allowances } from "./allowances";
import { Connection } from "./connection";
import { FactUpdates } from "./fact_updates";
import { admitsSideCall, retriesTurn } from "./gate";
import { Meter } from "./meter";
import { notify } from "./notices";
import { Overrides } from "./overrides";
import type { Install } from "./plugin";
import { Prefixes } from "./prefix";
import type { Effect, Event, StartReason } from "./protocol";
import { Responses } from "./responses";
import { masked } from "./secrets";
import type { Sidecar } from "./sidecar";
import type { Supervisor } from "./supervisor";
import { SystemPrompt } from "./system_prompt";
import { Transcript } from "./transcript";
import { Unsent } from "./unsent";
import { UseDelivery } from "./use_delivery";

const REDRAW_DELAY_MS = 250;

export class Thread {
  /** The main session's thread, which may be this one. */
  readonly root: Thread;
  readonly connection: Connection;
  readonly facts: FactUpdates;
  readonly overrides: Overrides;
  readonly systemPrompt: SystemPrompt;
  readonly uses: UseDelivery;
  readonly allowances: Allowances;
  readonly meter = new Meter();
  readonly prefixes = new Prefixes();
  readonly responses = new Responses(this);
  readonly transcript = new Transcript();
  /** The sessions of its subagents, by the id that a `task` result gives them. */
  readonly children = new Map<string, string>();
  /** The tool calls that the sidecar was told of, and whose results it therefore awaits. */
  readonly announced = new Set<string>();
  allowance: Allowance | undefined;
  /** Whether the user has been told that it halted because the sidecar is down. */
  toldOfHalt = false;
  /** Whether omp has sent `session_start`. */
  started = false;
  /** Whether omp has sent `session_shutdown`. */
  ended = false;
  /** The name of a subagent's agent. */
  agent: string | null = null;
  #redraw: NodeJS.Timeout | undefined;

  constructor(
    readonly pi: ExtensionAPI,
    public ctx: ExtensionContext,
    readonly adapter: Adapter,
    readonly supervisor: Supervisor,
    private readonly calls: Calls,
    readonly install: Install,
    readonly parent: Thread | undefined,
  ) {
    const unsent = new Unsent(adapter.host.getAgentDir());
    this.root = parent?.root ?? this;
    this.connection = new Connection(this, unsent);
    this.overrides = new Overrides(adapter, adapter.settings(ctx));
    this.facts = parent?.facts ?? new FactUpdates(adapter, this.overrides, install.compare_keys);
    this.systemPrompt = new SystemPrompt(adapter);
    this.uses = new UseDelivery(this, unsent);
    this.allowances = parent?.allowances ?? new Allowances(pi);
    if (!parent) return;
    const record = adapter.agent(ctx);
    const init = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "session_init");
    this.agent = init?.agent ?? record?.displayName ?? "task";
    if (record) parent.children.set(record.id, this.id);
  }

  get id(): string {
    return this.ctx.sessionManager.getSessionId();
  }

  get isMain(): boolean {
    return !this.parent;
  }

  /** Say that the sidecar is down, and what that means for this session's caps. */
  get downNotice(): string {
    const { down, uncapped } = this.install.words;
    const notice = this.root.allowance ? down : uncapped;
    return notice.replace("{cause}", () => this.supervisor.cause);
  }

  async begin(reason: StartReason): Promise<void> {
    this.systemPrompt.restart();
    if (this.isMain) this.allowances.restore(this.ctx);
    this.connection.restart(reason);
    await this.#withSidecar((sidecar) => this.connection.open(sidecar));
    if (this.isMain && this.ctx.hasUI) await this.send({ type: "lull" });
  }

  async end(): Promise<void> {
    await this.send({ type: "end" });
    this.ended = true;
    // A call that is still under way opens the session again.
    this.connection.forget();
  }

  /**
   * Send the uses that are not booked yet, then current facts if asked for, then the event, and
   * apply their effects. The result is the event's effects, or undefined while the sidecar is down.
   */
  async send(
    event: Event | undefined,
    options: { withFacts?: boolean } = {},
  ): Promise<Effect[] | undefined> {
    const { root, connection } = this;
    const prefixes = this.prefixes.hold();
    const effects = await this.#withSidecar(async (sidecar) => {
      await connection.open(sidecar);
      await this.uses.deliver(sidecar, prefixes);
      if (options.withFacts)
        await root.connection.exchange(sidecar, await this.facts.event(root.ctx, sidecar));
      return event ? connection.exchange(sidecar, event) : [];
    });
    if (!effects) await this.uses.saveUndelivered();
    return effects;
  }

  /** Meter every model call of the session, and put those made outside a turn through the gate. */
  watchCalls(): void {
    const session = this.adapter.agent(this.ctx)?.session;
    if (!session) return;
    this.calls.watch(session, {
      permit: async (model) => {
        if (!(await admitsSideCall(this, model))) throw new Error(this.install.words.paused);
      },
      answered: (message, source) => this.uses.record(message, source),
      retrier: () => {
        if (!this.allowance?.holds_errors) return undefined;
        return (error, signal) => retriesTurn(this, error, signal);
      },
    });
  }

  /** Keep a turn's payload. omp also shows those of the advisor and of other calls. */
  sawPayload(payload: unknown): void {
    if (this.calls.inTurn) this.prefixes.saw(payload);
  }

  /** Let the sidecar update the screen a moment from now, when omp is likely to be waiting. */
  scheduleRedraw(): void {
    if (!this.ctx.hasUI || this.#redraw) return;
    this.#redraw = setTimeout(() => {
      this.#redraw = undefined;
      this.send({ type: "lull" }).catch(() => {});
    }, REDRAW_DELAY_MS).unref();
  }

  refreshUsage(fresh = false): Promise<void> {
    return this.facts.fetchUsage(this.root.ctx, fresh);
  }

  /** Replace every credential that omp holds, in data that is going to be stored. */
  async masked<T>(data: T): Promise<T> {
    return masked(data, await this.adapter.secrets(this.root.ctx));
  }

  log(error: unknown): void {
    this.pi.logger.warn(`opsx: ${error}`);
  }

  #withSidecar<T>(work: (sidecar: Sidecar) => Promise<T>): Promise<T | undefined> {
    return this.supervisor.run(work, () => notify(this.root.ctx, this.downNotice, "warning"));
  }
}
