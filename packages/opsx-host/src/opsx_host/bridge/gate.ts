// Asks the sidecar whether a model call may leave, and goes by the last allowance if it is down.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { AssistantMessage } from "@oh-my-pi/pi-ai";
import { runChecks } from "./checks";
import { nameOf } from "./facts";
import { notify } from "./notices";
import { type Effect, type Event, find } from "./protocol";
import type { Thread } from "./thread";

/** Whether a thread's next turn may leave. */
export async function admitsTurn(thread: Thread, signal?: AbortSignal): Promise<boolean> {
  const { allowances, adapter } = thread;
  const current = () => nameOf(adapter.model(thread.ctx));
  const effects = await askUntilSettled(
    thread,
    () => ({ type: "request", model: current() }),
    signal,
  );
  if (signal?.aborted) return true;
  const model = current();
  thread.meter.expect(find(effects, "quiet"));
  const allow = find(effects, "allow");
  if (find(effects, "halt")) {
    allowances.setHalted(thread.agent, true);
    return false;
  }
  if (allow && !thread.uses.anyUnbooked) {
    allowances.setHalted(thread.agent, false);
    thread.allowance = allowances.grant(allow, model);
    thread.toldOfHalt = false;
    return true;
  }
  if (isCovered(thread, model)) return true;
  // omp asks a halted subagent again, several times.
  if (!thread.toldOfHalt || thread.isMain)
    notify(thread.root.ctx, thread.install.words.halted, "warning");
  thread.toldOfHalt = true;
  return false;
}

/** Whether a call that omp makes on the side, such as the advisor's or a compaction, may leave. */
export async function admitsSideCall(thread: Thread, model: string | null): Promise<boolean> {
  const effects = await ask(thread, { type: "side_request", model });
  if (find(effects, "halt")) return false;
  return Boolean(find(effects, "allow") && !thread.uses.anyUnbooked) || isCovered(thread, model);
}

/** Hold a turn that a plan has refused, and say whether to send it again. */
export async function retriesTurn(thread: Thread, error: AssistantMessage, signal?: AbortSignal) {
  await thread.responses.report(error);
  const model = `${error.provider}/${error.model}`;
  const effects = await askUntilSettled(thread, () => ({ type: "recheck", model }), signal);
  // A request that is sent after an interrupt ends as interrupted, which is what omp expects.
  return Boolean(signal?.aborted || (find(effects, "retry") && (await admitsRetry(thread, model))));
}

/** Much may have been spent during the wait. */
async function admitsRetry(thread: Thread, model: string): Promise<boolean> {
  return !find(await ask(thread, { type: "side_request", model }), "halt");
}

/** Ask again, with fresh quota, for as long as the sidecar says to wait. */
async function askUntilSettled(
  thread: Thread,
  event: () => Event,
  signal?: AbortSignal,
): Promise<Effect[] | undefined> {
  for (;;) {
    const effects = await ask(thread, event());
    if (find(effects, "run_checks")) {
      if (await runChecks(thread, effects, signal)) continue;
      return [{ type: "halt" }];
    }
    const wait = find(effects, "wait");
    if (!wait) return effects;
    await sleep(wait.seconds * 1000, undefined, { signal }).catch(() => {});
    if (signal?.aborted) return undefined;
    await thread.refreshUsage();
  }
}

async function ask(thread: Thread, event: Event) {
  const runner = process.env.OPSX_RUNNER;
  // The `opsx run` that started this omp has died, and omp is about to be ended.
  if (runner && !existsSync(runner)) await new Promise(() => {});
  return thread
    .send(event, { withFacts: thread.facts.hasNewUsage })
    .catch((error) => void thread.log(error));
}

function isCovered(thread: Thread, model: string | null): boolean {
  if (!thread.allowance && thread.install.agents.includes(thread.agent ?? "")) return false;
  return thread.allowances.covers(thread.agent, thread.allowance ?? thread.root.allowance, model);
}
