// Gets a thread's uses of models booked, and saves them to disk while the sidecar cannot book them.

import type { AssistantMessage } from "@oh-my-pi/pi-ai";
import { digest, type HashPrefixes } from "./prefix";
import { type EventOf, find, type Source, type Use } from "./protocol";
import type { Sidecar } from "./sidecar";
import type { Thread } from "./thread";
import type { SessionEvent, Unsent } from "./unsent";

export class UseDelivery {
  /** Those threads of the main session whose uses are on disk. All of them share this set. */
  readonly #saved: Set<UseDelivery>;
  /** Account look-ups and deliveries run one at a time, so that no use leaves without its account. */
  #queue: Promise<unknown> = Promise.resolve();
  /** A card that no sidecar has read, masked so that it may be written to disk. */
  #maskedCard = "";

  constructor(
    private readonly thread: Thread,
    private readonly unsent: Unsent,
  ) {
    this.#saved = thread.parent ? thread.parent.uses.#saved : new Set();
  }

  /** Whether the main session or any of its subagents has uses that could not be booked. */
  get anyUnbooked(): boolean {
    return this.#saved.size > 0;
  }

  record(message: AssistantMessage, source: Source): void {
    const { thread } = this;
    const log = (error: unknown) => thread.log(error);
    const isTurn = source === "turn";
    const item = isTurn ? thread.allowance?.item : undefined;
    const use = thread.meter.record(message, source, item || null);
    thread.allowances.count(use);
    if (isTurn && message.usage.totalTokens) thread.prefixes.answered();
    if (thread.ended) this.#save();
    this.#queue = this.#queue.then(() => this.#addAccount(use)).catch(log);
    // A turn's cost goes with the event that follows it. No event follows the others.
    if (!isTurn || thread.ended) this.#queue.then(() => thread.send(undefined)).catch(log);
  }

  /** Deliver every saved use, then this thread's. Events wait for that, so gates see all costs. */
  async deliver(sidecar: Sidecar, prefixes: HashPrefixes): Promise<void> {
    for (const delivery of new Set([...this.#saved, this])) {
      const sent = delivery.#queue.then(() => delivery.#send(sidecar, prefixes));
      delivery.#queue = sent.catch(() => {});
      await sent;
    }
  }

  /** Call when no sidecar has answered. */
  async saveUndelivered(): Promise<void> {
    const { thread } = this;
    if (!thread.meter.outbox.length) return;
    this.#maskedCard = await thread.masked(thread.connection.openEvent().card).catch(() => "");
    await this.#queue;
    this.#save();
  }

  async #addAccount(use: Use): Promise<void> {
    const account = await this.thread.adapter.account(this.thread.ctx, use.provider);
    if (account) use.account = digest(account).slice(0, 8);
  }

  async #send(sidecar: Sidecar, prefixes: HashPrefixes): Promise<void> {
    const { meter, connection } = this.thread;
    if (!meter.outbox.length) return;
    await connection.open(sidecar);
    const used = this.#usedEvent();
    const effects = await connection.exchange(sidecar, used);
    const booked = find(effects, "booked")?.ids ?? [];
    meter.booked(booked);
    if (booked.length < used.uses.length) this.#save();
    else if (this.#saved.delete(this)) this.unsent.drop(this.thread.id);
    else if (find(effects, "fetch"))
      await connection.exchange(sidecar, { type: "prefixes", ...prefixes() });
  }

  /** Put the uses that are not booked on disk, from where any omp can deliver them. */
  #save(): void {
    const { thread } = this;
    if (!thread.meter.outbox.length) return;
    this.#saved.add(this);
    const events: SessionEvent[] = [...this.#openEvents(), [thread.id, this.#usedEvent()]];
    try {
      this.unsent.keep(thread.id, events);
    } catch (error) {
      // A file that cannot be written must not keep an event from the gate.
      thread.log(error);
    }
  }

  #usedEvent(): EventOf<"used"> {
    return { type: "used", uses: [...this.thread.meter.outbox] };
  }

  /** The events that open this session and those above it, the main session first. */
  #openEvents(): SessionEvent[] {
    const { id, parent, connection } = this.thread;
    const above = parent ? parent.uses.#openEvents() : [];
    return [...above, [id, { ...connection.openEvent(), card: this.#maskedCard }]];
  }
}
