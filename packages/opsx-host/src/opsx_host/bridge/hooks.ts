// Which of omp's events the sidecar hears about, and in what shape.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "./facts";
import type { Thread } from "./thread";

/** Wraps a hook so that it runs on the session's thread and can never throw into omp. */
export type OnThread = <E, R>(
  hook: (event: E, thread: Thread) => Promise<R>,
) => (event: E, ctx: ExtensionContext) => Promise<R | undefined>;

export function registerHooks(pi: ExtensionAPI, on: OnThread): void {
  pi.on(
    "session_start",
    on((_event, thread) => thread.begin("start")),
  );
  pi.on(
    "session_switch",
    on((event, thread) => thread.begin(event.reason)),
  );
  pi.on(
    "session_shutdown",
    on(async (_event, thread) => void (await thread.send({ type: "end" }))),
  );
  pi.on(
    "context",
    on(async (_event, thread) => {
      await thread.send({ type: "request", model: nameOf(thread.ctx.models.current()) });
    }),
  );
  pi.on(
    "message_end",
    on(async ({ message }, thread) => {
      if (message.role !== "assistant" || message.stopReason === "aborted") return;
      await thread.send({
        type: "response",
        model: `${message.provider}/${message.model}`,
        error: message.stopReason === "error" ? (message.errorMessage ?? "") : null,
        status: message.errorStatus ?? null,
      });
    }),
  );
  pi.on(
    "agent_end",
    on(async (event, thread) => {
      if (event.willContinue) return;
      void thread.refreshUsage();
      await thread.send({ type: "idle" }, { briefed: thread === thread.root });
    }),
  );
}
