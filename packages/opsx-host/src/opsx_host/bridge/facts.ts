// What the sidecar is told about the host. Fields go by whitelist, because the host's own objects
// hold keys, headers and e-mail addresses.

import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter, Model } from "./adapter";
import type { HostAgent } from "./protocol";

function only<T extends object>(source: T | undefined, ...keys: (keyof T)[]) {
  return source && Object.fromEntries(keys.map((key) => [key, source[key]]));
}

export function nameOf(model: Model | undefined): string | null {
  return model ? `${model.provider}/${model.id}` : null;
}

export function rowsOf(models: Model[]): object[] {
  return models.map((model) => ({
    ...only(model, "provider", "id", "name", "reasoning", "input", "contextWindow"),
    ...only(model, "int", "identity", "supportsTools"),
    thinking: only(model.thinking, "efforts"),
    cost: only(model.cost, "input", "output", "cacheRead", "cacheWrite"),
  }));
}

/** The one field of a provider's own reply that is needed: whether Copilot serves past the plan. */
function overageFlagOf(raw: unknown): object | undefined {
  type Reply = { quota_snapshots?: { premium_interactions?: { overage_permitted?: unknown } } };
  const flag = (raw as Reply | undefined)?.quota_snapshots?.premium_interactions?.overage_permitted;
  if (typeof flag !== "boolean") return undefined;
  return { quota_snapshots: { premium_interactions: { overage_permitted: flag } } };
}

export async function usageOf(adapter: Adapter, ctx: ExtensionContext): Promise<object[]> {
  const reports = await adapter.usageReports(ctx);
  return (reports ?? []).map((report) => ({
    ...only(report, "provider", "fetchedAt"),
    metadata: only(report.metadata, "overageBalanceUsd"),
    raw: overageFlagOf(report.raw),
    limits: report.limits.map((limit) => ({
      ...only(limit, "id", "label", "status", "window", "amount"),
      notes: limit.notes?.filter((note) => /^Overage requests: [\d.]+$/.test(note)),
      scope: only(limit.scope, "provider", "modelId", "tier", "windowId", "shared", "sharedGroup"),
    })),
  }));
}

/** Those of `groups` whose providers all resolve to one and the same API key. */
export async function sameKeys(ctx: ExtensionContext, groups: string[][]): Promise<string[][]> {
  const same: string[][] = [];
  // Looking for a key that is not there builds the provider's whole catalogue.
  const hasKey = (provider: string) => ctx.modelRegistry.hasConfiguredAuth({ provider } as Model);
  for (const group of groups.filter((each) => each.every(hasKey))) {
    const keys = await Promise.all(
      group.map((id) => ctx.modelRegistry.getApiKeyForProvider(id).catch(() => undefined)),
    );
    if (keys.every((key) => key && key === keys[0])) same.push(group);
  }
  return same;
}

export function symbolsOf(ctx: ExtensionContext): Record<string, string> {
  const names = ["info", "pending", "shadowed", "success", "warning", "error"] as const;
  return Object.fromEntries(names.map((name) => [name, ctx.ui.theme.symbol(`status.${name}`)]));
}

export async function agentsOf(
  adapter: Adapter,
  ctx: ExtensionContext,
): Promise<HostAgent[] | null> {
  try {
    const { agents } = await adapter.host.discoverAgents(ctx.cwd);
    return agents.map(({ name, source, model, tools }) => ({
      name,
      source,
      models: model ?? [],
      tools: tools ?? null,
    }));
  } catch {
    return null;
  }
}
