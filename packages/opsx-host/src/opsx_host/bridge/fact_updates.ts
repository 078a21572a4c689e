// Builds the `facts` event, which keeps the sidecar current on models, credentials, roles and quota.

import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./adapter";
import { nameOf, rowsOf, sameKeys, symbolsOf, usageOf } from "./facts";
import type { Overrides } from "./overrides";
import type { EventOf } from "./protocol";
import type { Sidecar } from "./sidecar";

const USAGE_WAIT_MS = 2_000;

export class FactUpdates {
  #usage: object[] = [];
  #usageText = "[]";
  #fetching: Promise<unknown> | undefined;
  #late = false;
  #sentUsage = "[]";
  #sent: { to: Sidecar; rows: string } | undefined;

  constructor(
    private readonly adapter: Adapter,
    private readonly overrides: Overrides,
    private readonly keyGroups: string[][],
  ) {}

  /**
   * Ask the host for its (cached) usage reports. Callers share one fetch and one deadline, so an
   * endpoint that hangs holds omp up once.
   */
  async fetchUsage(ctx: ExtensionContext, fresh = false): Promise<void> {
    if (fresh || !this.#fetching) {
      const fetching: Promise<unknown> = Promise.race([
        this.#readUsage(ctx, fresh)
          .catch(() => {})
          .finally(() => {
            if (this.#fetching === fetching) this.#fetching = undefined;
            this.#late = false;
          }),
        new Promise((resolve) => setTimeout(resolve, USAGE_WAIT_MS).unref()),
      ]);
      this.#fetching = fetching;
    }
    const awaited = this.#fetching;
    await awaited;
    this.#late = this.#fetching === awaited;
  }

  async #readUsage(ctx: ExtensionContext, fresh: boolean): Promise<void> {
    if (fresh) await this.adapter.forgetUsage(ctx);
    this.#usage = await usageOf(this.adapter, ctx);
    this.#usageText = JSON.stringify(this.#usage);
  }

  /** Whether a fetch has brought reports that the sidecar has not seen. */
  get hasNewUsage(): boolean {
    return this.#usageText !== this.#sentUsage;
  }

  async event(ctx: ExtensionContext, sidecar: Sidecar): Promise<EventOf<"facts">> {
    const { adapter, overrides } = this;
    const settings = adapter.settings(ctx);
    const models = adapter.models(ctx);
    const rows = rowsOf(models);
    const text = JSON.stringify(rows);
    const known = this.#sent?.to === sidecar && this.#sent.rows === text;
    this.#sent = { to: sidecar, rows: text };
    this.#sentUsage = this.#usageText;
    const roles = Object.keys(settings.getModelRoles());
    return {
      type: "facts",
      models: known ? null : rows,
      usage: this.#usage,
      usage_late: this.#late,
      oauth: await adapter.loggedIn(ctx, [...new Set(models.map((model) => model.provider))]),
      symbols: symbolsOf(ctx),
      version: adapter.host.VERSION,
      setup: {
        role_ids: adapter.roleIds,
        roles: Object.fromEntries(
          roles.map((role) => [role, nameOf(ctx.models.resolve(`@${role}`))]),
        ),
        foreign_roles: Object.keys(overrides.foreignRoles()),
        agent_pins: overrides.theirs("task.agentModelOverrides"),
        chain_keys: Object.keys(overrides.theirs("retry.fallbackChains")),
        request_limits: Object.keys(overrides.theirs("providers.maxInFlightRequests")),
        model_chosen: hasFlag("--model"),
        effort_chosen:
          hasFlag("--thinking") || adapter.setting(settings, "defaultThinkingLevel").configured(),
      },
      same_keys: await sameKeys(ctx, this.keyGroups),
    };
  }
}

function hasFlag(flag: string): boolean {
  return process.argv.some((word) => word === flag || word.startsWith(`${flag}=`));
}
