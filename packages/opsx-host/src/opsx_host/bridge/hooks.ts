// Which of omp's events the sidecar hears about, and in what shape.

import type { ExtensionAPI, ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { messageOf } from "./effects";
import { nameOf } from "./facts";
import { admitsSideCall, admitsTurn } from "./gate";
import { find } from "./protocol";
import type { Thread } from "./thread";

/** Wraps a hook so that it runs on the session's thread and can never throw into omp. */
export type OnThread = <E, R>(
  hook: (event: E, thread: Thread) => Promise<R>,
) => (event: E, ctx: ExtensionContext) => Promise<R | undefined>;

export function registerHooks(pi: ExtensionAPI, on: OnThread): void {
  const gated = on(gate);
  let guarded = false;
  function guard(thread: Thread): void {
    if (guarded) return;
    guarded = true;
    thread.watchCalls();
    const hook = (signal?: AbortSignal) => gated({ signal }, thread.ctx);
    if (!thread.adapter.beforeEachRequest(thread.ctx, hook))
      pi.on("context", (_event, ctx) => gated({}, ctx));
  }
  pi.on(
    "session_start",
    on(async (_event, thread) => {
      guard(thread);
      thread.started = true;
      await thread.begin("start");
    }),
  );
  pi.on(
    "session_switch",
    on((event, thread) => thread.begin(event.reason)),
  );
  const hold = on(async (_event: unknown, thread) => void thread.history.hold(thread.ctx));
  pi.on("session_before_branch", hold);
  pi.on("session_before_tree", hold);
  pi.on(
    "session_branch",
    on(async (_event, thread) => thread.history.rewound(thread.ctx)),
  );
  pi.on(
    "session_tree",
    on(async (_event, thread) => thread.history.rewound(thread.ctx)),
  );
  pi.on(
    "session_shutdown",
    on((_event, thread) => thread.end()),
  );
  pi.on(
    "before_agent_start",
    on(async (event, thread) => {
      // A `/tan` agent has no `session_start`.
      guard(thread);
      thread.frame.current = true;
      const isMain = thread === thread.root;
      // A login or a reset may have come while the session was idle.
      const stale = isMain && thread.frame.used;
      if (stale) await thread.refreshUsage();
      const effects = await thread.send(
        {
          type: "prompt",
          text: isMain ? event.prompt : "",
          plan_mode: thread.adapter.inPlanMode(thread.ctx),
          forgot: isMain && thread.history.wasCut(thread.ctx),
        },
        { briefed: stale },
      );
      const { system, hoisted } = thread.frame.apply(event.systemPrompt, find(effects, "instruct"));
      return { systemPrompt: system, message: messageOf(effects, hoisted) };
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
    "before_provider_request",
    on(async ({ payload }, thread) => thread.sawPayload(payload)),
  );
  pi.on(
    "message_end",
    on(async ({ message }, thread) => {
      if (message.role === "assistant" && message.stopReason !== "aborted")
        await thread.report(message);
    }),
  );
  pi.on(
    "agent_end",
    on(async (event, thread) => {
      thread.frame.current = false;
      if (event.willContinue) return;
      // Only the quota widget needs fresh facts now.
      const watched = thread.root.ctx.hasUI;
      if (watched) void thread.refreshUsage();
      await thread.send({ type: "idle", watched }, { briefed: watched && thread === thread.root });
    }),
  );
}

async function gate({ signal }: { signal?: AbortSignal }, thread: Thread): Promise<void> {
  const { adapter, ctx } = thread;
  // Nothing that goes wrong with the prompt may let a request past the gate.
  if (!thread.frame.current) await reframe(thread).catch((error) => thread.log(error));
  if (!(await admitsTurn(thread, signal))) adapter.abort(ctx, thread.started);
  thread.root.lull();
}

/** A run that a message or a background result begins has no `before_agent_start`. */
async function reframe(thread: Thread): Promise<void> {
  const { frame } = thread;
  frame.current = true;
  // A revived subagent is a new session, whose transcript holds all that it was told.
  const revived = thread !== thread.root && !frame.used;
  const effects = revived ? await thread.send({ type: "prompt" }) : undefined;
  thread.adapter.reviseSystem(thread.ctx, (system) =>
    frame.mend(system, find(effects, "instruct")),
  );
}
