// Gives each session its thread, and registers the hooks, tool and commands that run on it.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { Adapter, type HostModules } from "./adapter";
import { Calls } from "./adapter/calls";
import { registerCommands } from "./commands";
import { type OnThread, registerHooks } from "./hooks";
import type { Supervisor } from "./supervisor";
import { Thread } from "./thread";
import { registerTools } from "./tools";

/** What `opsx install` writes beside this file. */
export interface Install {
  python: string;
  commands: Record<string, string>;
  note_tool: string;
  /** Groups of providers whose API keys are to be compared. */
  compare_keys: string[][];
  /** The agents that never run without the sidecar. */
  agents: string[];
  /** What to say while the sidecar cannot. `{cause}` stands for why it is down. */
  words: Record<"down" | "uncapped" | "halted" | "refused" | "paused", string>;
}

export interface Shared {
  supervisor: Supervisor;
  threads: WeakMap<object, Thread>;
  main?: Thread;
  calls?: Calls;
}

export async function register(
  pi: ExtensionAPI,
  install: Install,
  shared: Shared,
  modules: HostModules,
): Promise<void> {
  const adapter = await Adapter.create(pi, modules);
  const log = (error: unknown) =>
    pi.logger.error(`opsx: ${error instanceof Error ? error.stack : error}`);
  const newStream = modules.ai.createAssistantMessageEventStream;
  shared.calls ??= new Calls(newStream, pi.pi.ModelRegistry.prototype, log);
  const { supervisor, calls } = shared;

  function threadOf(ctx: ExtensionContext): Thread {
    let thread = shared.threads.get(ctx.sessionManager);
    if (!thread) {
      const isMain = (adapter.agent(ctx)?.kind ?? "main") === "main";
      const parentSession = adapter.parentOf(ctx)?.sessionManager;
      const parent = (parentSession && shared.threads.get(parentSession)) ?? shared.main;
      const above = isMain ? undefined : parent;
      thread = new Thread(pi, ctx, adapter, supervisor, calls, install, above);
      shared.threads.set(ctx.sessionManager, thread);
      if (isMain) shared.main = thread;
    }
    thread.ctx = ctx;
    return thread;
  }

  const on: OnThread = (hook) => async (event, ctx) => {
    try {
      const thread = threadOf(ctx);
      return thread.pi === pi ? await hook(event, thread) : undefined;
    } catch (error) {
      log(error);
      return undefined;
    }
  };
  registerHooks(pi, on);
  registerTools(pi, on, install.note_tool, threadOf);
  registerCommands(pi, install.commands, (ctx) => (ctx ? threadOf(ctx) : shared.main));
}
