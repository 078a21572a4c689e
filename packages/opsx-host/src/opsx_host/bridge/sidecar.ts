// One run of the Python sidecar: its process, its handshake, and requests matched to replies.

import { type Effect, type Event, type Hello, PROTOCOL } from "./protocol";
import { withoutSecrets } from "./secrets";

// omp gives a handler 30 s, and blocks the tool if a `tool_call` handler overruns.
const REPLY_TIMEOUT_MS = 10_000;
const HELLO_ID = 0;

interface Waiter {
  resolve(reply: unknown): void;
  reject(error: Error): void;
}

export class Sidecar {
  readonly #hello: Promise<void>;
  failure: Error | undefined;
  #child: Bun.PipedSubprocess | undefined;
  readonly #waiters = new Map<number, Waiter>();
  readonly #kill = () => void this.#child?.kill("SIGKILL");
  #lastId = HELLO_ID;

  constructor(python: string, env: Record<string, string>, log: (line: string) => void) {
    this.#hello = this.#shakeHands();
    this.#hello.catch(() => {});
    this.#run(python, env, log).catch((error) => this.#fail(error.message));
  }

  get starting(): boolean {
    return this.#waiters.has(HELLO_ID);
  }

  /** Requests are answered in order, and wait in the pipe while Python starts. */
  async send(session: string, event: Event): Promise<Effect[]> {
    if (this.failure) throw this.failure;
    const id = ++this.#lastId;
    const reply = this.#expect<{ effects: Effect[] }>(id);
    this.#write(JSON.stringify({ id, session, event })).catch((error) => this.#fail(error.message));
    const [, { effects }] = await this.#inTime(Promise.all([this.#hello, reply]));
    return effects;
  }

  async #run(
    python: string,
    env: Record<string, string>,
    log: (line: string) => void,
  ): Promise<void> {
    // Bun's own call starts several milliseconds sooner than Node's.
    const child = Bun.spawn([python, "-I", "-m", "opsx_host.wire"], {
      stdio: ["pipe", "pipe", "pipe"],
      windowsHide: true,
      // Its own session keeps Ctrl-C from it, and on Linux gives it a fair share of the CPU.
      detached: process.platform !== "win32",
      env: withoutSecrets(env),
    });
    this.#child = child;
    // Commands such as `omp models` load extensions too, and must still be able to exit.
    // This covers the pipes only if it comes before they are read.
    child.unref();
    process.once("exit", this.#kill);
    await Promise.all([
      eachLine(child.stdout, (line) => this.#receive(line)),
      eachLine(child.stderr, log),
      child.exited,
    ]);
    this.#fail(`it exited with ${child.signalCode ?? child.exitCode}`);
  }

  async #write(line: string): Promise<void> {
    const input = this.#child?.stdin;
    await Promise.all([input?.write(`${line}\n`), input?.flush()]);
  }

  async #shakeHands(): Promise<void> {
    const hello = await this.#expect<Hello>(HELLO_ID);
    if (hello.protocol === PROTOCOL) return;
    throw this.#fail(`it speaks protocol ${hello.protocol}, the bridge ${PROTOCOL}`);
  }

  #expect<T>(id: number): Promise<T> {
    return new Promise((resolve, reject) => this.#waiters.set(id, { resolve, reject }));
  }

  #inTime<T>(reply: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.#fail("it stopped answering"), REPLY_TIMEOUT_MS);
    return reply.finally(() => clearTimeout(timer));
  }

  #receive(line: string): void {
    try {
      const reply = JSON.parse(line);
      const waiter = this.#waiters.get(reply.id);
      if (!waiter || !(reply.id === HELLO_ID || Array.isArray(reply.effects))) throw new Error();
      this.#waiters.delete(reply.id);
      waiter.resolve(reply);
    } catch {
      this.#fail("it wrote something that is no reply");
    }
  }

  #fail(cause: string): Error {
    this.failure ??= new Error(cause);
    process.off("exit", this.#kill);
    this.#kill();
    for (const waiter of this.#waiters.values()) waiter.reject(this.failure);
    this.#waiters.clear();
    return this.failure;
  }
}

export async function eachLine(pipe: ReadableStream, take: (line: string) => void): Promise<void> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of pipe) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    lines.forEach(take);
  }
  if (rest) take(rest);
}
