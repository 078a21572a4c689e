// The messages that cross the sidecar's pipes. `session/events.py` and `session/effects.py`
// define and explain the same messages in Python, and a test compares the two.

export const PROTOCOL = 2;

export interface Hello {
  protocol: number;
}

export type Source = "turn" | "side" | "advisor" | "compaction";
export type StartReason = "start" | "new" | "resume" | "fork" | "restart";
export type Zone = "facts" | "decisions" | "verification" | "open-issues";
export type Level = "info" | "warning" | "error";

/** One use of a model. `item` is the work item under which a turn was allowed. */
export interface Use {
  id: string;
  at: number;
  provider: string;
  model: string;
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
  long_lived: boolean;
  usd: number;
  account: string;
  source: Source;
  item: string | null;
}

/** The part of omp's own settings that opsx has to respect. */
export interface HostSetup {
  role_ids: readonly string[];
  roles: Record<string, string | null>;
  foreign_roles: string[];
  agent_pins: Record<string, unknown>;
  chain_keys: string[];
  request_limits: string[];
  model_chosen: boolean;
  effort_chosen: boolean;
}

/** An agent that omp knows. */
export interface HostAgent {
  name: string;
  source: string;
  models: string[];
  tools: string[] | null;
}

/** One task of a `task` call. */
export interface Assignment {
  agent: string;
  text: string;
}

/** Hashes of the sections of one request. */
export interface Prefix {
  model: string;
  tools: string;
  system: string;
  messages: string[];
  other: string;
  chained: boolean;
}

/** What the bridge tells the sidecar. `terms` and `memory` are the sidecar's own data, unread. */
export type Event =
  | {
      type: "open";
      cwd: string;
      agent_dir: string;
      agent_db: string;
      parent: string | null;
      agent: string | null;
      card: string;
      terms: unknown;
      tools: string[] | null;
      memory: unknown;
    }
  | {
      type: "facts";
      models: object[] | null;
      usage: object[];
      usage_late: boolean;
      oauth: string[];
      same_keys: string[][];
      symbols: Record<string, string>;
      setup: HostSetup;
      version: string;
    }
  | {
      type: "start";
      reason: StartReason;
      has_history: boolean;
      model: string | null;
      tokens: number;
    }
  | { type: "launched"; skills: string[] | null }
  | { type: "prompt"; text?: string; plan_mode?: boolean; forgot?: boolean }
  | { type: "request"; model: string | null }
  | { type: "side_request"; model: string | null }
  | { type: "used"; uses: Use[] }
  | { type: "prefixes"; before: Prefix | null; after: Prefix | null }
  | {
      type: "response";
      model: string;
      error?: string;
      status?: number | null;
      flags?: string[];
      retry_after?: number | null;
    }
  | { type: "recheck"; model: string }
  | { type: "preparation"; tasks: Assignment[]; context: string }
  | { type: "checks_ran"; outcome: unknown; error: string }
  | { type: "compacted" }
  | { type: "delegation"; tasks: Assignment[]; context: string; agents: HostAgent[] }
  | { type: "tool_call"; call: string; paths: string[]; command: string }
  | {
      type: "tool_result";
      call: string;
      tool: string;
      arguments: string;
      output: string;
      failed: boolean;
      text: string;
      ended: string[];
    }
  | { type: "yielded"; call: string; data: unknown; sections: string[]; error: string | null }
  | {
      type: "note";
      zone: Zone;
      text: string;
      supersedes?: string;
      evidence?: string;
      change?: string;
    }
  | { type: "lull" }
  | { type: "idle"; watched: boolean }
  | { type: "end" }
  | {
      type: "command";
      name: string;
      text: string;
      model: string | null;
      agents: HostAgent[] | null;
      skills: string[] | null;
      fetched?: boolean;
      interrupted?: boolean;
      error?: string | null;
      catalogue?: object[] | null;
    }
  | { type: "complete"; name: string; text: string }
  | { type: "failed"; effect: Effect["type"]; during: Event["type"]; error: string };

/** What the sidecar asks of the bridge. */
export type Effect =
  | { type: "notify"; text: string; level: Level }
  | { type: "log"; text: string }
  | { type: "show_widget"; key: string; lines: string[] }
  | { type: "show_status"; key: string; text: string }
  | { type: "set_title"; title: string; ours: string | null }
  | { type: "instruct"; texts: string[]; hoist: boolean }
  | { type: "tell"; text: string }
  | { type: "halt" }
  | {
      type: "allow";
      item: string;
      usd: number | null;
      tokens: number | null;
      metered: boolean;
      holds_errors: boolean;
      watches_writes: boolean;
    }
  | { type: "run_checks"; job: unknown; status: string }
  | { type: "start_agent"; agent: string; card: string }
  | { type: "wait"; seconds: number }
  | { type: "retry" }
  | { type: "booked"; ids: string[] }
  | { type: "assign"; terms: unknown }
  | { type: "quiet"; usd: number | null; tokens: number | null }
  | { type: "block"; reason: string }
  | { type: "reply"; text: string; pointer: string | null }
  | { type: "set_roles"; roles: Record<string, string> }
  | { type: "set_model"; model: string; effort: string | null }
  | { type: "override"; path: string; entries: Record<string, unknown> }
  | { type: "remember"; state: unknown }
  | { type: "fetch"; what: "usage" | "catalogue" | "session" | "prefixes" }
  | { type: "offer"; values: string[] };

export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;
export type EffectOf<T extends Effect["type"]> = Extract<Effect, { type: T }>;

/** The first effect of one type, for those that answer a hook instead of calling the host. */
export function find<T extends Effect["type"]>(
  effects: Effect[] | undefined,
  type: T,
): EffectOf<T> | undefined {
  return effects?.find((effect): effect is EffectOf<T> => effect.type === type);
}
