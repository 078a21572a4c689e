// omp 18.2 gives its `hub` tool, 11 KB of every request, to agents whose files do not list it.
// Without it, an agent still gets messages and the results of its background commands.

import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./index";

const HUB = "hub";

/** Take `hub` from a subagent unless its file asks for it. Call this before its first request. */
export async function dropUnlistedHub(
  adapter: Adapter,
  ctx: ExtensionContext,
  name: string,
): Promise<void> {
  const session = adapter.agent(ctx)?.session;
  if (!session?.getEnabledToolNames().includes(HUB)) return;
  const { agents } = await adapter.host.discoverAgents(ctx.cwd);
  const listed = agents.find((agent) => agent.name === name)?.tools;
  const enabled = session.getEnabledToolNames();
  // No list means every tool, and an agent that starts others steers them through `hub`.
  if (!listed || listed.includes(HUB) || enabled.includes("task")) return;
  await session.setActiveToolsByName(enabled.filter((tool) => tool !== HUB));
}

/** Leave omp's advice on using `hub` out of the text for an agent that does not have it. */
export function withoutHubAdvice(text: string | undefined, tools: string[] | null) {
  if (!tools || tools.includes(HUB)) return text;
  return text?.replace(/\n*^# Peers\nYou can reach other live agents via the `hub`[\s\S]*/m, "");
}
