// Turns the sidecar's effects into host calls.

import type { ExtensionAPI, SessionManager } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "./facts";
import { notify } from "./notices";
import type { Effect, Event } from "./protocol";
import type { Thread } from "./thread";
import { MEMORY_ENTRY, TERMS_ENTRY } from "./transcript";

/** What the effects tell the model, as one message. */
export function messageOf(effects: Effect[] | undefined, lead?: string) {
  const told = (effects ?? []).map((effect) => effect.type === "tell" && effect.text);
  const content = [lead, ...told].filter(Boolean).join("\n\n");
  return content ? { customType: "opsx", content, display: false } : undefined;
}

export function tell(
  pi: ExtensionAPI,
  effects: Effect[] | undefined,
  options: Parameters<ExtensionAPI["sendMessage"]>[1],
): void {
  const message = messageOf(effects);
  if (message) pi.sendMessage(message, options);
}

/** Carry out one effect of `event`. Those not listed here are read by the hook that sent it. */
export async function apply(effect: Effect, thread: Thread, event: Event): Promise<void> {
  const { pi, ctx, overrides } = thread;
  // A subagent has no screen of its own.
  const screen = thread.root.ctx;
  switch (effect.type) {
    case "notify":
      // In `omp -p`, stdout is for the answer: the model's, or a command's.
      if (screen.mode === "print" && event.type !== "command")
        return notify(screen, effect.text, "warning");
      return notify(screen, effect.text, effect.level);
    case "log":
      // Nothing waits for the log file, so it is written when omp next pauses.
      setImmediate(() => pi.logger.info(effect.text));
      if (printsLog(thread, event)) process.stderr.write(`${effect.text}\n`);
      return;
    case "show_widget":
      return screen.ui.setWidget(effect.key, effect.lines.length ? effect.lines : undefined);
    case "show_status":
      return screen.ui.setStatus(effect.key, effect.text || undefined);
    case "set_title": {
      const session = screen.sessionManager as SessionManager;
      const theirs = session.titleSource === "user" && session.getSessionName() !== effect.ours;
      if (!theirs) await session.setSessionName(effect.title, "user");
      return;
    }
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
    case "assign":
      return void (ctx.sessionManager as SessionManager).appendCustomEntry(
        TERMS_ENTRY,
        effect.terms,
      );
    case "remember":
      return void (screen.sessionManager as SessionManager).appendCustomEntry(
        MEMORY_ENTRY,
        effect.state,
      );
  }
}

/** Whether a line of the log also goes to stderr. */
function printsLog(thread: Thread, event: Event): boolean {
  const { mode } = thread.root.ctx;
  // In the TUI, stderr lands in the editor.
  if (mode === "tui") return false;
  // `omp -p` starts a session for every prompt, and would list every role each time.
  const selectingRoles = thread.isMain && event.type === "start";
  return mode === "rpc" || !selectingRoles;
}

type Effort = Parameters<ExtensionAPI["setThinkingLevel"]>[0];
