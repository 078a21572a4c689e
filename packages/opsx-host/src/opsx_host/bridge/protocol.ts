// The messages that cross the sidecar's pipes. Their Python twins are in `opsx_host.session`.

export const PROTOCOL = 2;

export interface Hello {
  protocol: number;
}

export interface Event {
  type: string;
  [field: string]: unknown;
}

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
  source: string;
  item: string | null;
}

export type Level = "info" | "warning" | "error";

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
    }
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

/** The first effect of one type, for those that answer a hook instead of calling the host. */
export function find<T extends Effect["type"]>(
  effects: Effect[] | undefined,
  type: T,
): Extract<Effect, { type: T }> | undefined {
  return effects?.find((effect): effect is Extract<Effect, { type: T }> => effect.type === type);
}
