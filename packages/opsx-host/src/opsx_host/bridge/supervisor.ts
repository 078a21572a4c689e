// Keeps one sidecar alive for the whole omp process.

import { Sidecar } from "./sidecar";

const REST_MS = 30_000;

export class Supervisor {
  #sidecar: Sidecar;
  #restUntil = 0;
  #warned = false;
  readonly #start: () => Sidecar;

  constructor(python: string, log: (line: string) => void) {
    this.#start = () => new Sidecar(python, log);
    this.#sidecar = this.#start();
  }

  /**
   * Run `work` against a live sidecar, and once more against a new one if that fails. After two
   * failures it rests, so that a broken install does not slow every hook down.
   */
  async run<T>(
    work: (sidecar: Sidecar) => Promise<T>,
    warn: (text: string) => void,
  ): Promise<T | undefined> {
    for (let attempt = 0; attempt < 2 && Date.now() >= this.#restUntil; attempt++) {
      if (this.#sidecar.failure) {
        this.#report(this.#sidecar.failure, warn);
        this.#sidecar = this.#start();
      }
      const sidecar = this.#sidecar;
      try {
        return await work(sidecar);
      } catch (error) {
        if (!sidecar.failure) throw error;
        this.#report(sidecar.failure, warn);
        if (attempt > 0) this.#restUntil = Date.now() + REST_MS;
      }
    }
    return undefined;
  }

  get notice(): string {
    return down(this.#sidecar.failure);
  }

  #report(failure: Error, warn: (text: string) => void): void {
    if (!this.#warned) warn(down(failure));
    this.#warned = true;
  }
}

function down(failure: Error | undefined): string {
  return (
    `opsx: the sidecar is down (${failure?.message}). omp carries on while opsx restarts it, ` +
    "but paused work stays paused. If it stays down, run `opsx install` again."
  );
}
