// Lays out a thread's system prompt the same way at every run, with or without a sidecar.

import type { Adapter } from "./adapter";
import type { Effect } from "./protocol";

type Instruct = Extract<Effect, { type: "instruct" }>;

export class Frame {
  #layout: Instruct | undefined;

  constructor(private readonly adapter: Adapter) {}

  restart(): void {
    this.#layout = undefined;
  }

  /** `hoisted` is what left the system prompt, the first time that it does. */
  apply(system: string[], instruct: Instruct | undefined): { system?: string[]; hoisted?: string } {
    const first = !this.#layout;
    if (instruct && !this.#layout?.hoist) this.#layout = instruct;
    const layout = this.#layout;
    if (!layout || !(layout.hoist || layout.texts.length)) return {};
    const { stable, moved } = layout.hoist
      ? this.adapter.splitDispatch(system)
      : { stable: system, moved: "" };
    return { system: [...stable, ...layout.texts], hoisted: first ? moved : undefined };
  }
}
