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
import { type EventOf, find } from "./protocol";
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
  const effects = await thread.send(command, { withFacts: true });
  if (!effects) return notify(ctx, thread.downNotice, "warning");
  const wanted = find(effects, "fetch")?.what;
  const checked =
    find(effects, "run_checks") &&
    (await interruptible(ctx, (signal) => runChecks(thread, effects, signal)));
  if (!wanted && !checked) return;
  if (wanted === "usage") await thread.refreshUsage(true);
  if (wanted === "session" && (await ctx.newSession()).cancelled) return;
  const catalogue = wanted === "catalogue" ? rowsOf(ctx.modelRegistry.getAll()) : null;
  const again = await thread.send({ ...command, fetched: true, catalogue }, { withFacts: true });
  tell(thread.pi, again, { triggerTurn: false });
}
