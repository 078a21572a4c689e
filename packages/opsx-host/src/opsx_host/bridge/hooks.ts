// Which of omp's events the sidecar hears about, and in what shape.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { dropUnlistedHub, withoutHubAdvice } from "./adapter/hub";
import { messageOf, tell } from "./effects";
import { nameOf } from "./facts";
import { admitsSideCall, admitsTurn } from "./gate";
import { find } from "./protocol";
import type { Thread } from "./thread";
import { prepareDelegation, type TaskCall } from "./tools";

/** Wraps a hook so that it runs on the session's thread and can never throw into omp. */
export type OnThread = <E, R>(
  hook: (event: E, thread: Thread) => Promise<R>,
) => (event: E, ctx: ExtensionContext) => Promise<R | undefined>;

export function registerHooks(pi: ExtensionAPI, on: OnThread): void {
  const gated = on(gate);
  let gateInstalled = false;
  function installGate(thread: Thread): void {
    if (gateInstalled) return;
    gateInstalled = true;
    thread.watchCalls();
    thread.adapter.beforeEachTask(thread.ctx, (input, signal) =>
      prepareDelegation(input as TaskCall, thread, signal).catch((error) => thread.log(error)),
    );
    const hook = (signal?: AbortSignal) => gated({ signal }, thread.ctx);
    if (!thread.adapter.beforeEachRequest(thread.ctx, hook))
      pi.on("context", (_event, ctx) => gated({}, ctx));
  }
  pi.on(
    "session_start",
    on(async (_event, thread) => {
      installGate(thread);
      thread.started = true;
      const { adapter, ctx, agent, install } = thread;
      if (agent && install.agents.includes(agent))
        await dropUnlistedHub(adapter, ctx, agent).catch((error) => thread.log(error));
      await thread.begin("start");
    }),
  );
  pi.on(
    "session_switch",
    on((event, thread) => thread.begin(event.reason)),
  );
  const beforeRewind = on(async (_event: unknown, thread) =>
    thread.transcript.beforeRewind(thread.ctx),
  );
  pi.on("session_before_branch", beforeRewind);
  pi.on("session_before_tree", beforeRewind);
  const afterRewind = on(async (_event: unknown, thread) =>
    thread.transcript.afterRewind(thread.ctx),
  );
  pi.on("session_branch", afterRewind);
  pi.on("session_tree", afterRewind);
  pi.on(
    "session_shutdown",
    on((_event, thread) => thread.end()),
  );
  pi.on(
    "before_agent_start",
    on(async (event, thread) => {
      // A `/tan` agent has no `session_start`.
      installGate(thread);
      thread.systemPrompt.current = true;
      const { isMain } = thread;
      // A login or a reset may have come while the session was idle.
      const stale = isMain && thread.systemPrompt.used;
      if (stale) await thread.refreshUsage();
      const effects = await thread.send(
        {
          type: "prompt",
          text: isMain ? event.prompt : "",
          plan_mode: thread.adapter.inPlanMode(thread.ctx),
          forgot: isMain && thread.transcript.wasCut(thread.ctx),
        },
        { withFacts: stale },
      );
      const { system, hoisted } = thread.systemPrompt.apply(
        event.systemPrompt,
        find(effects, "instruct"),
      );
      const dispatch = withoutHubAdvice(hoisted, thread.adapter.tools(thread.ctx));
      return { systemPrompt: system, message: messageOf(effects, dispatch) };
    }),
  );
  pi.on(
    "auto_compaction_start",
    on(async (_event, thread) => {
      const model = nameOf(thread.adapter.model(thread.ctx));
      if (!(await admitsSideCall(thread, model))) thread.adapter.cancelCompaction(thread.ctx);
    }),
  );
  pi.on(
    "session_compact",
    on(async (_event, thread) => {
      // Between runs, the next prompt says that messages were cut.
      if (thread.ctx.isIdle()) return;
      tell(pi, await thread.send({ type: "compacted" }), { deliverAs: "aside" });
    }),
  );
  pi.on(
    "before_provider_request",
    on(async ({ payload }, thread) => thread.sawPayload(payload)),
  );
  pi.on(
    "message_end",
    on(async ({ message }, thread) => {
      if (message.role === "assistant" && message.stopReason !== "aborted")
        await thread.responses.report(message);
    }),
  );
  pi.on(
    "agent_end",
    on(async (event, thread) => {
      thread.systemPrompt.current = false;
      if (event.willContinue) return;
      // Only the quota widget needs fresh facts now.
      const watched = thread.root.ctx.hasUI;
      if (watched) void thread.refreshUsage();
      await thread.send({ type: "idle", watched }, { withFacts: watched && thread.isMain });
    }),
  );
}

async function gate({ signal }: { signal?: AbortSignal }, thread: Thread): Promise<void> {
  const { adapter, ctx } = thread;
  // Nothing that goes wrong with the prompt may let a request past the gate.
  if (!thread.systemPrompt.current)
    await restoreInstructions(thread).catch((error) => thread.log(error));
  if (!(await admitsTurn(thread, signal))) adapter.abort(ctx, thread.started);
  thread.root.scheduleRedraw();
}

/** A run that a message or a background result begins has no `before_agent_start`. */
async function restoreInstructions(thread: Thread): Promise<void> {
  const { systemPrompt } = thread;
  systemPrompt.current = true;
  // A revived subagent is a new session, whose transcript holds all that it was told.
  const revived = !thread.isMain && !systemPrompt.used;
  const effects = revived ? await thread.send({ type: "prompt" }) : undefined;
  thread.adapter.reviseSystem(thread.ctx, (system) =>
    systemPrompt.reapply(system, find(effects, "instruct")),
  );
}
