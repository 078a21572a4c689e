// The extension's entry point. omp runs it once per session, subagents included, and twice if the
// plugin is both linked and configured.

import { readFileSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { Adapter } from "./adapter";
import { registerCommands } from "./commands";
import { type OnThread, registerHooks } from "./hooks";
import { Supervisor } from "./supervisor";
import { Thread } from "./thread";
import { registerTools } from "./tools";

/** What `opsx install` writes beside this file. */
interface Install {
  python: string;
  commands: Record<string, string>;
  note_tool: string;
}

interface Shared {
  supervisor: Supervisor;
  threads: WeakMap<object, Thread>;
  main?: Thread;
}

// Two copies of this module must still share one sidecar, so the state is global.
const SHARED = Symbol.for("opsx.bridge");
const globals = globalThis as { [SHARED]?: Shared };

export default async function opsx(pi: ExtensionAPI): Promise<void> {
  const install: Install = JSON.parse(readFileSync(`${import.meta.dir}/install.json`, "utf8"));
  globals[SHARED] ??= {
    supervisor: new Supervisor(install.python, (line) => pi.logger.warn(`opsx: ${line}`)),
    threads: new WeakMap(),
  };
  const shared = globals[SHARED];
  const adapter = await Adapter.create(pi);

  function threadOf(ctx: ExtensionContext): Thread {
    let thread = shared.threads.get(ctx.sessionManager);
    if (!thread) {
      const isMain = (adapter.agent(ctx)?.kind ?? "main") === "main";
      const parentSession = adapter.parentOf(ctx)?.sessionManager;
      const parent = (parentSession && shared.threads.get(parentSession)) ?? shared.main;
      thread = new Thread(pi, ctx, adapter, shared.supervisor, isMain ? undefined : parent);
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
      pi.logger.error(`opsx: ${error instanceof Error ? error.stack : error}`);
      return undefined;
    }
  };
  registerHooks(pi, on);
  registerTools(pi, on, install.note_tool, threadOf);
  registerCommands(pi, install.commands, (ctx) => (ctx ? threadOf(ctx) : shared.main));
}
