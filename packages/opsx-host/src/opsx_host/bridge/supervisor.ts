// Keeps one sidecar alive for the whole omp process.

import { Sidecar } from "./sidecar";

const RETRY_DELAY_MS = 30_000;

export class Supervisor {
  #sidecar: Sidecar;
  #retryAt = 0;
  #warned = false;
  readonly #start: () => Sidecar;

  constructor(
    python: string,
    readonly env: Record<string, string>,
    log: (line: string) => void,
  ) {
    this.#start = () => new Sidecar(python, env, log);
    this.#sidecar = this.#start();
  }

  /**
   * Run `work` against a live sidecar, and once more against a new one if that fails. After two
   * failures it waits, so that a broken install does not slow every hook down.
   */
  async run<T>(work: (sidecar: Sidecar) => Promise<T>, warn: () => void): Promise<T | undefined> {
    for (let attempt = 0; attempt < 2 && Date.now() >= this.#retryAt; attempt++) {
      if (this.#sidecar.failure) {
        this.#report(warn);
        this.#sidecar = this.#start();
      }
      const sidecar = this.#sidecar;
      try {
        return await work(sidecar);
      } catch (error) {
        if (!sidecar.failure) throw error;
        this.#report(warn);
        if (attempt > 0) this.#retryAt = Date.now() + RETRY_DELAY_MS;
      }
    }
    return undefined;
  }

  /** Why the latest sidecar is down. */
  get cause(): string {
    return this.#sidecar.failure?.message ?? "";
  }

  #report(warn: () => void): void {
    if (!this.#warned) warn();
    this.#warned = true;
  }
}
