// Slash commands. The sidecar parses their arguments and words their output.

import type {
  ExtensionAPI,
  ExtensionCommandContext,
  ExtensionContext,
} from "@oh-my-pi/pi-coding-agent";
import { runChecks } from "./checks";
import { tell } from "./effects";
import { agentsOf, nameOf, rowsOf } from "./facts";
import { interruptible } from "./interrupt";
import { notify } from "./notices";
import { type Effect, type EventOf, find } from "./protocol";
import { startAgent } from "./start_agent";
import type { Thread } from "./thread";

export function registerCommands(
  pi: ExtensionAPI,
  descriptions: Record<string, string>,
  threadOf: (ctx?: ExtensionContext) => Thread | undefined,
): void {
  for (const [name, description] of Object.entries(descriptions)) {
    const complete = async (text: string) => {
      const effects = await threadOf()?.send({ type: "complete", name, text });
      const values = find(effects, "offer")?.values ?? [];
      return values.length ? values.map((value) => ({ value, label: value })) : null;
    };
    pi.registerCommand(name, {
      description,
      // omp's editor awaits completions, although the extension type does not say so.
      getArgumentCompletions: complete as unknown as () => null,
      handler: async (text, ctx) => {
        const thread = threadOf(ctx);
        if (thread) await run(thread, ctx, name, text);
      },
    });
  }
}

async function run(
  thread: Thread,
  ctx: ExtensionCommandContext,
  name: string,
  text: string,
): Promise<void> {
  const { adapter } = thread;
  await thread.refreshUsage();
  const command: EventOf<"command"> = {
    type: "command",
    name,
    text,
    model: nameOf(ctx.models.current()),
    agents: await agentsOf(adapter, ctx),
    skills: adapter.skills(ctx),
  };
  let effects = await thread.send(command, { withFacts: true });
  while (effects) {
    const more = await carryOut(thread, ctx, effects);
    if (!more) return tell(thread.pi, effects, { triggerTurn: false });
    effects = await thread.send({ ...command, ...more, fetched: true }, { withFacts: true });
  }
  notify(ctx, thread.downNotice, "error");
}

/** Do the slow thing that a command asks for, if any. The result adds to the next question. */
async function carryOut(
  thread: Thread,
  ctx: ExtensionCommandContext,
  effects: Effect[],
): Promise<Partial<EventOf<"command">> | undefined> {
  const start = find(effects, "start_agent");
  if (start || find(effects, "run_checks")) {
    return interruptible(ctx, async (signal) => {
      let error = null;
      if (start) error = await startAgent(thread, start, signal);
      else if (!(await runChecks(thread, effects, signal))) error = "the checks could not run";
      return { error, interrupted: signal.aborted };
    });
  }
  switch (find(effects, "fetch")?.what) {
    case "usage":
      await thread.refreshUsage(true);
      return {};
    case "session":
      return (await ctx.newSession()).cancelled ? undefined : {};
    case "catalogue":
      return { catalogue: rowsOf(ctx.modelRegistry.getAll()) };
  }
  return undefined;
}
