// Sees every model call of the omp process, and knows which session made it.
//
// omp has no event for most calls. But each one asks the model registry for a key before it leaves,
// and each answer ends in an event stream. The session is carried there as asynchronous context.

import { AsyncLocalStorage } from "node:async_hooks";
import type { Agent } from "@oh-my-pi/pi-agent-core";
import type { AssistantMessage, AssistantMessageEventStream } from "@oh-my-pi/pi-ai";
import type { AgentSession, ModelRegistry } from "@oh-my-pi/pi-coding-agent";
import type { Source } from "../protocol";
import { withRetries } from "./retries";

type Retrier = (error: AssistantMessage, signal?: AbortSignal) => Promise<boolean>;

export interface CallListener {
  /** Rejects to stop a call that is neither a turn nor part of a compaction under way. */
  permit(model: string): Promise<void>;
  answered(message: AssistantMessage, source: Source): void;
  /** If errors are to be held back from omp: waits, and says whether to send the turn again. */
  retrier(): Retrier | undefined;
}

interface Caller {
  session: AgentSession;
  listener: CallListener;
  source: Source;
  /** Whether the request is known to have left, and was not aborted before that. */
  left?: boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: the wrapped methods differ in their parameters.
type Method = (...args: any[]) => any;
type Resolver = (attempt: { error?: unknown }) => unknown;

const REMEMBERED_ANSWERS = 256;

export class Calls {
  readonly #context = new AsyncLocalStorage<Caller>();
  readonly #usages = new WeakSet<object>();
  readonly #answers = new Set<string>();
  /** omp makes some calls while its first session is being built. */
  readonly #early: AssistantMessage[] = [];
  #main: Caller | undefined;

  /** `registries` is a prototype. */
  constructor(
    private readonly newStream: () => AssistantMessageEventStream,
    registries: ModelRegistry,
    log: (error: unknown) => void,
  ) {
    wrap(Object.getPrototypeOf(newStream()), "push", (call, _stream, [event]) => {
      try {
        if (event.type === "done" || event.type === "error")
          this.#report(event.message ?? event.error);
      } catch (error) {
        log(error);
      }
      return call();
    });
    wrap(registries, "resolver", (call, _registry, [model]) => this.#gated(call(), model));
  }

  /** Whether the running code is making a session's turn, and not a call on the side. */
  get inTurn(): boolean {
    return this.#context.getStore()?.source === "turn";
  }

  /** Report a session's calls. The first session also gets those that belong to none. */
  watch(session: AgentSession, listener: CallListener): void {
    const caller: Caller = { session, listener, source: "side" };
    const turn: Caller = { ...caller, source: "turn" };
    if (!this.#main) {
      this.#main = caller;
      this.#watchAdvisors(Object.getPrototypeOf(session.agent), caller);
      for (const message of this.#early.splice(0)) listener.answered(message, "side");
    }
    this.#runAs(caller, session, "prompt");
    this.#runAs(caller, session.agent, "prompt", "continue");
    this.#runAs(turn, session.agent, "getApiKey");
    wrap(session.agent, "streamFn", (call, _agent, [_model, _context, options]) => {
      const signal = options?.signal;
      const send = () => this.#context.run({ ...turn, left: !signal?.aborted }, call);
      const retries = listener.retrier();
      return retries
        ? withRetries(this.newStream(), send, (error) => retries(error, signal))
        : send();
    });
  }

  #runAs<T extends object>(caller: Caller, target: T, ...names: (keyof T)[]): void {
    for (const name of names) wrap(target, name, (call) => this.#context.run(caller, call));
  }

  #watchAdvisors(agents: Agent, main: Caller): void {
    for (const name of ["prompt", "continue"] as const) {
      wrap(agents, name, (call, agent) => {
        if (!agent.state.tools.some((tool) => tool.name === "advise")) return call();
        const { session, listener } = this.#context.getStore() ?? main;
        return this.#context.run({ session, listener, source: "advisor" }, call);
      });
    }
  }

  #gated(resolve: Resolver, model: string | { provider: string; id: string }): Resolver {
    const caller = this.#context.getStore() ?? this.#main;
    // A provider's name alone asks for the key of a service that is no model.
    if (!caller || typeof model === "string") return resolve;
    const { session, listener, source } = caller;
    if (source === "turn" || (source === "side" && isSummarising(session))) return resolve;
    return async (attempt) => {
      if (!attempt.error) await listener.permit(`${model.provider}/${model.id}`);
      return resolve(attempt);
    };
  }

  #report(message: AssistantMessage): void {
    const caller = this.#context.getStore() ?? this.#main;
    if (!wasAccepted(message, caller?.left) || !this.#isNew(message)) return;
    if (!caller) return void this.#early.push(message);
    const { session, listener, source } = caller;
    const compacting = isSummarising(session) || session.compactionSpeculation === "running";
    listener.answered(message, source === "side" && compacting ? "compaction" : source);
  }

  /** An answer passes through several streams, as copies. Not every provider gives it an id. */
  #isNew({ usage, responseId, timestamp }: AssistantMessage): boolean {
    const answer = `${timestamp} ${responseId}`;
    if (this.#usages.has(usage) || this.#answers.has(answer)) return false;
    this.#usages.add(usage);
    if (responseId) this.#answers.add(answer);
    const [oldest] = this.#answers;
    if (oldest && this.#answers.size > REMEMBERED_ANSWERS) this.#answers.delete(oldest);
    return true;
  }
}

function isSummarising(session: AgentSession): boolean {
  return session.isCompacting || session.isGeneratingHandoff;
}

/** A request that the provider refused, or that never left, ends in a stream too, at no cost. */
function wasAccepted(message: AssistantMessage, left: boolean | undefined): boolean {
  const { stopReason, responseId, content, usage, duration } = message;
  if (responseId || usage.totalTokens) return true;
  // The streams around a provider's make up endings of their own, which have no duration.
  if (duration === undefined) return false;
  if (content.length) return true;
  return stopReason === "aborted" ? Boolean(left) : stopReason !== "error";
}

/** Put `around` in a method's place. It gets the real call, ready to be made. */
function wrap<T extends object>(
  target: T,
  name: keyof T,
  around: (call: Method, self: T, args: Parameters<Method>) => unknown,
): void {
  const real = target[name] as Method;
  (target[name] as Method) = function (this: T, ...args) {
    return around(() => real.apply(this, args), this, args);
  };
}
