// Turns the sidecar's effects into host calls.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "./facts";
import type { Overrides } from "./overrides";
import type { Effect, Level } from "./protocol";

export const MEMORY_ENTRY = "opsx";

export interface Target {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  overrides: Overrides;
  /** The main session's context: a subagent has no screen of its own. */
  screen: ExtensionContext;
}

export function notify(screen: ExtensionContext, text: string, level: Level): void {
  if (screen.mode === "tui" || screen.mode === "rpc") screen.ui.notify(text, level);
  else if (screen.mode === "print" && level === "info") process.stdout.write(`${text}\n`);
  else process.stderr.write(`${text}\n`);
}

export async function apply(effect: Effect, target: Target): Promise<void> {
  const { pi, ctx, overrides, screen } = target;
  switch (effect.type) {
    case "notify":
      return notify(screen, effect.text, effect.level);
    case "log":
      pi.logger.info(effect.text);
      if (screen.mode !== "tui") process.stderr.write(`${effect.text}\n`);
      return;
    case "show_widget":
      return screen.ui.setWidget(effect.key, effect.lines.length ? effect.lines : undefined);
    case "set_roles":
      return overrides.setRoles(effect.roles);
    case "set_model":
      if (nameOf(ctx.models.current()) !== effect.model) {
        const model = ctx.models.list().find((known) => nameOf(known) === effect.model);
        if (!model || !(await pi.setModel(model))) throw new Error(`omp refused ${effect.model}`);
      }
      if (effect.effort) pi.setThinkingLevel(effect.effort as Effort);
      return;
    case "override":
      return overrides.set(effect.path, effect.entries);
    case "remember":
      return pi.appendEntry(MEMORY_ENTRY, effect.state);
  }
}

type Effort = Parameters<ExtensionAPI["setThinkingLevel"]>[0];
