// Dispatches an agent from code, through omp's own `task` tool, so that every hook fires.

import { randomUUID } from "node:crypto";
import type { EffectOf } from "./protocol";
import type { Thread } from "./thread";
import { prepareDelegation } from "./tools";

const ALIVE_KEY = "opsx-alive";
const ALIVE_EVERY_MS = 5_000;

/** Run an agent to its end. The result is omp's reason for refusing the call, if it did. */
export async function startAgent(
  thread: Thread,
  { agent, card }: EffectOf<"start_agent">,
  signal: AbortSignal,
): Promise<string | null> {
  const { ctx } = thread;
  const tool = thread.adapter.agent(ctx)?.session?.getToolByName("task");
  if (!tool) return "omp has no `task` tool here";
  const input = {
    context: "opsx runs this change step by step.",
    // 18.3 requires `solutionSpace`.
    tasks: [{ agent, task: card, solutionSpace: "As the task says." }],
  };
  // `opsx run` ends an omp that falls silent, or whose agent has long done nothing.
  let updates = 0;
  const alive = setInterval(() => {
    if (ctx.mode === "rpc") ctx.ui.setStatus(ALIVE_KEY, `${updates}`);
  }, ALIVE_EVERY_MS);
  try {
    await prepareDelegation(input, thread, signal);
    if (!signal.aborted) await tool.execute(randomUUID(), input, signal, () => void updates++);
    return null;
  } catch (error) {
    return thread.masked(error instanceof Error ? error.message : `${error}`);
  } finally {
    clearInterval(alive);
    if (ctx.mode === "rpc") ctx.ui.setStatus(ALIVE_KEY, undefined);
  }
}
