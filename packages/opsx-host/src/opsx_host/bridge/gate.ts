// Asks the sidecar whether a model call may leave, and rules by the last allowance if it cannot say.

import { notify } from "./effects";
import { type Event, find } from "./protocol";
import type { Thread } from "./thread";

/** Whether a thread's next turn may leave. */
export async function admitsTurn(thread: Thread, model: string | null): Promise<boolean> {
  const { allowances } = thread;
  const effects = await ask(thread, { type: "request", model });
  thread.meter.expect(find(effects, "quiet"));
  const allow = find(effects, "allow");
  if (find(effects, "halt")) {
    allowances.setHalted(thread.agent, true);
    return false;
  }
  if (allow && !thread.hasUnbookedUses) {
    allowances.setHalted(thread.agent, false);
    thread.allowance = allowances.grant(allow, model);
    thread.toldOfHalt = false;
    return true;
  }
  if (isCovered(thread, model)) return true;
  // omp asks a halted subagent again, several times.
  if (!thread.toldOfHalt || thread === thread.root)
    notify(thread.root.ctx, thread.install.words.halted, "warning");
  thread.toldOfHalt = true;
  return false;
}

/** Whether a call that omp makes on the side, such as the advisor's or a compaction, may leave. */
export async function admitsSideCall(thread: Thread, model: string | null): Promise<boolean> {
  const effects = await ask(thread, { type: "side_request", model });
  if (find(effects, "halt")) return false;
  return Boolean(find(effects, "allow") && !thread.hasUnbookedUses) || isCovered(thread, model);
}

function ask(thread: Thread, event: Event) {
  return thread.send(event).catch((error) => void thread.log(error));
}

function isCovered(thread: Thread, model: string | null): boolean {
  if (!thread.allowance && thread.install.agents.includes(thread.agent ?? "")) return false;
  return thread.allowances.covers(thread.agent, thread.allowance ?? thread.root.allowance, model);
}
