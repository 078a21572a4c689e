// Adds opsx's instructions to a thread's system prompt. It does so the same way at every run, with
// or without a sidecar, so that the provider's cache stays valid.

import type { Adapter } from "./adapter";
import type { EffectOf } from "./protocol";

type Instruct = EffectOf<"instruct">;

export class SystemPrompt {
  /** Whether the prompt of the run under way has the instructions. */
  current = false;
  /** Whether any run has begun. */
  used = false;
  #layout: Instruct | undefined;

  constructor(private readonly adapter: Adapter) {}

  restart(): void {
    this.#layout = undefined;
  }

  /** Add the instructions again if omp has rebuilt the prompt since the last run. */
  reapply(system: string[], instruct: Instruct | undefined): string[] {
    const last = (this.#layout ?? instruct)?.texts.at(-1);
    const intact = last && system.some((block) => block.includes(last));
    return intact ? system : (this.apply(system, instruct).system ?? system);
  }

  /** `hoisted` is the per-dispatch text taken out of the prompt. Only the first run gets it. */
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
