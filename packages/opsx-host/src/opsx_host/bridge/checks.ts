// Runs the user's checks in a Python process of their own, and shows which one is running.

import type { Effect, EffectOf } from "./protocol";
import { find } from "./protocol";
import { masked } from "./secrets";
import { eachLine } from "./sidecar";
import type { Thread } from "./thread";

const STATUS_KEY = "opsx-checks";
const MOST_ERROR_CHARACTERS = 500;

/** Run the checks that the effects ask for. Says whether the question should be asked again. */
export async function runChecks(
  thread: Thread,
  effects: Effect[] | undefined,
  signal?: AbortSignal,
): Promise<boolean> {
  const asked = find(effects, "run_checks");
  if (!asked || signal?.aborted) return false;
  const { outcome, error } = await run(thread, asked, signal);
  if (signal?.aborted) return false;
  await thread.send({ type: "checks_ran", ...(await thread.masked({ outcome, error })) });
  return outcome !== null;
}

async function run(thread: Thread, asked: EffectOf<"run_checks">, signal?: AbortSignal) {
  const screen = thread.root.ctx;
  const child = Bun.spawn([thread.install.python, "-I", "-m", "opsx_host.checks"], {
    stdio: ["pipe", "pipe", "pipe"],
    env: thread.supervisor.env,
    windowsHide: true,
  });
  // It ends its commands when its input closes, which also covers the death of omp.
  const stop = () => void child.stdin.end();
  signal?.addEventListener("abort", stop);
  let outcome: unknown = null;
  let error = "";
  const take = (line: string) => {
    const message = JSON.parse(line);
    outcome = message.outcome ?? null;
    error = message.error ?? error;
    if (!message.running) return;
    const command = masked(message.running, [])
      .replace(/\p{Cc}+/gu, " ")
      .slice(0, 100);
    const text = asked.status.replace("{}", () => command);
    if (screen.hasUI) screen.ui.setStatus(STATUS_KEY, text);
    else process.stderr.write(`${text}\n`);
  };
  try {
    child.stdin.write(`${JSON.stringify(asked.job)}\n`);
    await child.stdin.flush();
    await Promise.all([
      eachLine(child.stdout, take),
      eachLine(child.stderr, (line) => {
        error = line.slice(0, MOST_ERROR_CHARACTERS);
      }),
      child.exited,
    ]);
  } catch (cause) {
    error = `${cause}`;
  } finally {
    stop();
    signal?.removeEventListener("abort", stop);
    screen.ui.setStatus(STATUS_KEY, undefined);
  }
  return { outcome, error };
}
