// Which of omp's events the sidecar hears about, and in what shape.

import type { ContextEvent, ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { messageOf } from "./effects";
import { nameOf } from "./facts";
import { find } from "./protocol";
import { masked, plainWords } from "./secrets";
import type { Thread } from "./thread";

/** Wraps a hook so that it runs on the session's thread and can never throw into omp. */
export type OnThread = <E, R>(
  hook: (event: E, thread: Thread) => Promise<R>,
) => (event: E, ctx: ExtensionContext) => Promise<R | undefined>;

export function registerHooks(pi: ExtensionAPI, on: OnThread): void {
  const gated = on(gate);
  pi.on(
    "session_start",
    on(async (_event, thread) => {
      if (
        !thread.adapter.beforeEachRequest(thread.ctx, (messages) => gated({ messages }, thread.ctx))
      ) {
        pi.on("context", gated);
      }
      await thread.begin("start");
    }),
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
    "before_agent_start",
    on(async (event, thread) => {
      const isMain = thread === thread.root;
      const effects = await thread.send({
        type: "prompt",
        text: isMain ? masked(event.prompt) : "",
        plan_mode: thread.adapter.inPlanMode(thread.ctx),
      });
      const { system, hoisted } = thread.frame.apply(event.systemPrompt, find(effects, "instruct"));
      return { systemPrompt: system, message: messageOf(effects, hoisted) };
    }),
  );
  pi.on(
    "before_provider_request",
    on(async ({ payload }, thread) => thread.prefixes.saw(payload)),
  );
  pi.on(
    "message_end",
    on(async ({ message }, thread) => {
      if (message.role !== "assistant") return;
      thread.meter.turn(thread.ctx, message);
      if (message.stopReason === "aborted") return;
      await thread.report({
        type: "response",
        model: `${message.provider}/${message.model}`,
        error: message.stopReason === "error" ? plainWords(message.errorMessage ?? "") : null,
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

async function gate({ messages }: Pick<ContextEvent, "messages">, thread: Thread): Promise<void> {
  const last = messages.findLast((message) => message.role === "assistant");
  if (last) thread.meter.turn(thread.ctx, last);
  const model = nameOf(thread.ctx.models.current());
  const effects = await thread.send({ type: "request", model });
  if (thread.latch.halts(thread.agent, effects && Boolean(find(effects, "halt"))))
    thread.ctx.abort();
  thread.root.lull();
}
