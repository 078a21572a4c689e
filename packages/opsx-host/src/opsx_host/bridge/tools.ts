// Tool calls and results as the sidecar hears of them, and the one tool that opsx adds.

import type {
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  ToolResultEvent,
} from "@oh-my-pi/pi-coding-agent";
import { runChecks } from "./checks";
import { tell } from "./effects";
import { agentsOf } from "./facts";
import type { OnThread } from "./hooks";
import { digest } from "./prefix";
import { type Effect, type Event, type EventOf, find } from "./protocol";
import { masked } from "./secrets";
import type { Thread } from "./thread";

interface Task {
  agent?: string;
  task?: string;
}

export interface TaskCall extends Task {
  tasks?: Task[];
  context?: string;
}

// Other commands, and the main session's other writes, are not worth a wait for the sidecar.
const MENTIONS_OPSX = /openspec|opsx/i;

interface Details {
  results?: { id: string; aborted?: boolean }[];
  data?: unknown;
  type?: string | string[];
  status?: string;
  error?: string;
}

export function registerTools(
  pi: ExtensionAPI,
  on: OnThread,
  noteDescription: string,
  threadOf: (ctx: ExtensionContext) => Thread,
): void {
  pi.on(
    "tool_call",
    on(async (event, thread) => {
      const reason = find(await beforeCall(event, thread), "block")?.reason;
      return reason ? { block: true, reason } : undefined;
    }),
  );
  pi.on("tool_result", on(afterCall));
  const text = { type: "string" };
  pi.registerTool({
    name: "opsx_note",
    label: "Scratchpad",
    description: noteDescription,
    // Only an agent whose file lists it has it.
    defaultInactive: true,
    parameters: {
      type: "object",
      required: ["zone", "text"],
      properties: {
        zone: { ...text, enum: ["facts", "decisions", "verification", "open-issues"] },
        text,
        supersedes: text,
        evidence: text,
        change: text,
      },
    } as never,
    async execute(_id, params, _signal, _onUpdate, ctx) {
      const thread = threadOf(ctx);
      const { change, ...entry } = params as Omit<EventOf<"note">, "type">;
      const effects = await thread.send({ ...(await thread.masked(entry)), change, type: "note" });
      const reply = find(effects, "reply");
      if (!reply) throw new Error(find(effects, "block")?.reason ?? thread.downNotice);
      return { content: [{ type: "text", text: reply.text }], details: {} };
    },
  });
}

async function beforeCall(event: ToolCallEvent, thread: Thread): Promise<Effect[] | undefined> {
  const { toolName: tool, toolCallId: call } = event;
  if (tool === "task") return beforeDelegation(event.input as TaskCall, thread);
  const input = event.input as { command?: string; code?: string };
  let script = "";
  if (tool === "bash") script = `${input.command || ""}`;
  if (tool === "eval") script = `${input.code || ""}`;
  const command = MENTIONS_OPSX.test(script) ? script : "";
  const watched = thread.allowance?.watches_writes;
  const paths = thread.adapter
    .writtenPaths(thread.ctx, tool, input)
    .filter((path) => watched || !thread.isMain || MENTIONS_OPSX.test(path));
  if (!command && !paths.length && !(watched && script)) return undefined;
  thread.announced.add(call);
  return thread.send({ type: "tool_call", call, paths, command });
}

function assignments(input: TaskCall) {
  return (input.tasks ?? [input]).map((task) => ({
    agent: task.agent ?? input.agent ?? "",
    text: task.task ?? "",
  }));
}

/** Run the checks that a `task` call waits for. A `tool_call` hook would have only 30 seconds. */
export async function prepareDelegation(input: TaskCall, thread: Thread, signal?: AbortSignal) {
  const event: Event = {
    type: "preparation",
    tasks: assignments(input),
    context: input.context ?? "",
  };
  // Each task waits for one run at most.
  for (const _task of event.tasks)
    if (!(await runChecks(thread, await thread.send(event), signal))) return;
}

async function beforeDelegation(input: TaskCall, thread: Thread): Promise<Effect[] | undefined> {
  const { install, adapter, ctx } = thread;
  const tasks = assignments(input);
  const ours = tasks.filter((task) => install.agents.includes(task.agent));
  await thread.refreshUsage();
  const agents = ours.length < tasks.length ? await agentsOf(adapter, ctx) : null;
  const event: Event = {
    type: "delegation",
    tasks,
    context: input.context ?? "",
    agents: agents ?? [],
  };
  const effects = await thread.send(event, { withFacts: true }).catch((error) => thread.log(error));
  if (effects) return effects;
  return ours.length ? [{ type: "block", reason: install.words.refused }] : undefined;
}

async function afterCall(event: ToolResultEvent, thread: Thread) {
  const { toolName: tool, toolCallId: call } = event;
  const details = (event.details ?? {}) as Details;
  if (tool === "yield" && !event.isError) {
    await thread.send({
      type: "yielded",
      call,
      data: await thread.masked(details.data),
      sections: Array.isArray(details.type) ? details.type : [],
      error: details.status === "aborted" ? await thread.masked(details.error ?? "") : null,
    });
    return undefined;
  }
  const filtered = tool === "bash" && !thread.isMain;
  const awaited = thread.announced.delete(call) || tool === "task" || tool === "eval" || filtered;
  if (!awaited && thread.meter.quiet) return undefined;
  const text = event.content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
  const ended = tool === "task" ? (details.results ?? []).filter((run) => !run.aborted) : [];
  const effects = await thread.send({
    type: "tool_result",
    call,
    tool,
    arguments: digest(event.input),
    output: digest(thread.adapter.ownOutput(text)),
    failed: event.isError,
    text: filtered ? masked(text, []) : "",
    ended: ended.flatMap((run) => thread.children.get(run.id) ?? []),
  });
  // As an aside, a message joins the transcript with this result and buys no request of its own.
  tell(thread.pi, effects, { deliverAs: "aside" });
  const block = find(effects, "block");
  if (block) return { content: [{ type: "text" as const, text: block.reason }], isError: true };
  const reply = find(effects, "reply");
  const artifact = reply && (await thread.ctx.sessionManager.saveArtifact(text, tool));
  if (!reply || !artifact) return undefined;
  const pointer = reply.pointer?.replace("{}", `artifact://${artifact}`);
  const others = event.content.filter((part) => part.type !== "text");
  return { content: [{ type: "text" as const, text: `${reply.text}\n${pointer}` }, ...others] };
}
