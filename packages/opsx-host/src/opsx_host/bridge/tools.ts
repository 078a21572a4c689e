// Tool calls and results as the sidecar hears of them, and the one tool that opsx adds.

import type {
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  ToolResultEvent,
} from "@oh-my-pi/pi-coding-agent";
import { tell } from "./effects";
import type { OnThread } from "./hooks";
import { digest } from "./prefix";
import { type Effect, find } from "./protocol";
import { masked, maskedDeep } from "./secrets";
import type { Thread } from "./thread";

interface Task {
  agent?: string;
  task?: string;
}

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
      const effects = await thread.send({ ...(maskedDeep(params) as object), type: "note" });
      const reply = find(effects, "reply");
      if (!reply) throw new Error(find(effects, "block")?.reason ?? thread.supervisor.notice);
      return { content: [{ type: "text", text: reply.text }], details: {} };
    },
  });
}

async function beforeCall(event: ToolCallEvent, thread: Thread): Promise<Effect[] | undefined> {
  const input = event.input as Task & { tasks?: Task[]; context?: string; command?: string };
  if (event.toolName === "task") {
    await thread.refreshUsage();
    const tasks = (input.tasks ?? [input]).map((task) => ({
      agent: task.agent ?? input.agent ?? "",
      text: masked(task.task ?? ""),
    }));
    const context = masked(input.context ?? "");
    return thread.send({ type: "delegation", tasks, context }, { briefed: true });
  }
  const paths = thread.adapter.writtenPaths(thread.ctx, event.toolName, event.input);
  // Any other command is none of the sidecar's business.
  const command = event.toolName === "bash" && input.command?.includes("openspec");
  if (!command && !(paths.length && thread !== thread.root)) return undefined;
  thread.announced.add(event.toolCallId);
  return thread.send({
    type: "tool_call",
    call: event.toolCallId,
    paths,
    command: command ? masked(input.command ?? "") : "",
  });
}

async function afterCall(event: ToolResultEvent, thread: Thread) {
  const { toolName: tool, toolCallId: call } = event;
  const details = (event.details ?? {}) as Details;
  if (tool === "yield" && !event.isError) {
    await thread.send({
      type: "yielded",
      call,
      data: maskedDeep(details.data),
      sections: Array.isArray(details.type) ? details.type : [],
      error: details.status === "aborted" ? masked(details.error ?? "") : null,
    });
    return undefined;
  }
  const filtered = tool === "bash" && thread !== thread.root;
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
    text: filtered ? masked(text) : "",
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
