// Lays out a thread's system prompt the same way at every run, with or without a sidecar.

import type { Adapter } from "./adapter";
import type { Effect } from "./protocol";

type Instruct = Extract<Effect, { type: "instruct" }>;

export class Frame {
  /** Whether the run under way has been laid out. */
  current = false;
  /** Whether any run has been. */
  used = false;
  #layout: Instruct | undefined;

  constructor(private readonly adapter: Adapter) {}

  restart(): void {
    this.#layout = undefined;
  }

  /** Lay out a system prompt that omp may have rebuilt since the last run. */
  mend(system: string[], instruct: Instruct | undefined): string[] {
    const last = (this.#layout ?? instruct)?.texts.at(-1);
    const intact = last && system.some((block) => block.includes(last));
    return intact ? system : (this.apply(system, instruct).system ?? system);
  }

  /** `hoisted` is what left the system prompt, the first time that it does. */
  apply(system: string[], instruct: Instruct | undefined): { system?: string[]; hoisted?: string } {
    const first = !this.#layout;
    this.used = true;
    if (instruct && !this.#layout?.hoist) this.#layout = instruct;
    const layout = this.#layout;
    if (!layout || !(layout.hoist || layout.texts.length)) return {};
    const { stable, moved } = layout.hoist
      ? this.adapter.splitDispatch(system)
      : { stable: system, moved: "" };
    return { system: [...stable, ...layout.texts], hoisted: first ? moved : undefined };
  }
}
