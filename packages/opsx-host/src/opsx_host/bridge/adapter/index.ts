// This folder holds every difference between omp 18.2 and 18.3, and every reach past the
// extension API.

import { homedir } from "node:os";
import { resolve } from "node:path";
import type { AssistantMessage, AssistantMessageEventStream } from "@oh-my-pi/pi-ai";
import type {
  AgentSession,
  AuthStorage,
  ExtensionAPI,
  ExtensionContext,
  Settings,
} from "@oh-my-pi/pi-coding-agent";
import { Credentials } from "./credentials";
import { classification, type RetryHint } from "./errors";

export type Model = NonNullable<ExtensionContext["model"]>;

/** One setting of one session. Overrides last for the process and never reach the disk. */
export interface Setting {
  get(): unknown;
  override(value: unknown): void;
  configured(): boolean;
}

interface Settings182 {
  get(path: string): unknown;
  override(path: string, value: unknown): void;
  isConfigured(path: string): boolean;
}

interface Registry183 {
  lookup(path: string): {
    get(settings: Settings): unknown;
    override(settings: Settings, value: unknown): void;
    isConfigured(settings: Settings): boolean;
  };
}

/** What the entry point imports from omp. */
export interface HostModules {
  roles: { MODEL_ROLE_IDS: string[]; CHAT_MODEL_ROLE_IDS?: string[] };
  ai: { createAssistantMessageEventStream(): AssistantMessageEventStream };
  utils: { getAgentDbPath(): string };
  registry(): Promise<Registry183>;
  retryAfter(): Promise<{ extractProviderRetryHint: RetryHint }>;
}

interface Auth183 {
  usage: { invalidate(): Promise<void>; reports: AuthStorage["fetchUsageReports"] };
}

// The parts of a subagent's system prompt that differ from one dispatch to the next.
const BATCH_SECTIONS = /\n§ (?:Context|Plan)\n[\s\S]*(?=\n§ Coop\n)/;
const PEERS_SECTION = /\n# Peers\n[\s\S]*(?=\n§ Completion\n)/;
// Where an edit moves a file to, in the apply_patch and hashline modes.
const MOVE_TARGETS = /^(?:\*\*\* Move to:|MV) +["']?(.+?)["']?\s*$/gm;

export class Adapter {
  private constructor(
    readonly host: ExtensionAPI["pi"],
    readonly roleIds: readonly string[],
    readonly agentDb: string,
    private readonly registry: Registry183 | undefined,
    private readonly retryAfter: HostModules["retryAfter"],
  ) {}

  static async create(
    pi: ExtensionAPI,
    { roles, utils, registry, retryAfter }: HostModules,
  ): Promise<Adapter> {
    return new Adapter(
      pi.pi,
      roles.CHAT_MODEL_ROLE_IDS ?? roles.MODEL_ROLE_IDS,
      utils.getAgentDbPath(),
      "clearOverride" in pi.pi.Settings.prototype ? undefined : await registry(),
      retryAfter,
    );
  }

  setting(settings: Settings, path: string): Setting {
    const entry = this.registry?.lookup(path);
    if (entry) {
      return {
        get: () => entry.get(settings),
        override: (value) => entry.override(settings, value),
        configured: () => entry.isConfigured(settings),
      };
    }
    const old = settings as unknown as Settings182;
    return {
      get: () => old.get(path),
      override: (value) => old.override(path, value),
      configured: () => old.isConfigured(path),
    };
  }

  /** The host's record of the agent that `ctx` belongs to. */
  agent(ctx: ExtensionContext) {
    return this.host.AgentRegistry.global()
      .list()
      .find((ref) => ref.session?.sessionManager === ctx.sessionManager);
  }

  parentOf(ctx: ExtensionContext): AgentSession | undefined {
    const id = this.agent(ctx)?.parentId;
    return (id && this.host.AgentRegistry.global().get(id)?.session) || undefined;
  }

  /** A subagent has settings of its own; `host.settings` is always the main session's. */
  settings(ctx: ExtensionContext): Settings {
    return this.agent(ctx)?.session?.settings ?? this.host.settings;
  }

  /** The models that omp can call, narrowed by `--models` or `enabledModels` if the user has. */
  models(ctx: ExtensionContext) {
    const scoped = this.agent(ctx)?.session?.scopedModels ?? [];
    return scoped.length ? scoped.map((entry) => entry.model) : ctx.modelRegistry.getAvailable();
  }

  /**
   * Run a gate before each of a session's requests. A `context` hook would do, but omp copies the
   * whole transcript for it every time.
   */
  beforeEachRequest(ctx: ExtensionContext, gate: (signal?: AbortSignal) => Promise<void>): boolean {
    return Boolean(this.agent(ctx)?.session?.agent.addBeforeModelCallHook?.(gate));
  }

  /** Wait before each `task` call, for as long as it takes or until the user interrupts. */
  beforeEachTask(
    ctx: ExtensionContext,
    prepare: (input: unknown, signal?: AbortSignal) => Promise<void>,
  ): void {
    const agent = this.agent(ctx)?.session?.agent;
    if (!agent) return;
    const omps = agent.beforeToolCall;
    agent.beforeToolCall = async (call, signal) => {
      if (call.tool.name === "task") await prepare(call.args, signal);
      return omps?.(call, signal);
    };
  }

  /** A `session_before_compact` hook could do this, but omp stops compacting ahead for one. */
  cancelCompaction(ctx: ExtensionContext): void {
    this.agent(ctx)?.session?.abortCompaction();
  }

  /** The names of the tools that a session has. */
  tools(ctx: ExtensionContext): string[] | null {
    return this.agent(ctx)?.session?.getActiveToolNames() ?? null;
  }

  /** omp never starts the extensions of a `/tan` agent, so its own `ctx.abort` does nothing. */
  abort(ctx: ExtensionContext, started: boolean): void {
    if (started) ctx.abort();
    else void this.agent(ctx)?.session?.abort();
  }

  /** Nor does that agent's context know its model. */
  model(ctx: ExtensionContext) {
    return ctx.models.current() ?? this.agent(ctx)?.session?.model;
  }

  /** Change the system prompt of a run that began without `before_agent_start`. */
  reviseSystem(ctx: ExtensionContext, revise: (system: string[]) => string[]): void {
    const agent = this.agent(ctx)?.session?.agent;
    agent?.setSystemPrompt(revise(agent.state.systemPrompt));
  }

  skills(ctx: ExtensionContext): string[] | null {
    return this.agent(ctx)?.session?.skills.map((skill) => skill.name) ?? null;
  }

  inPlanMode(ctx: ExtensionContext): boolean {
    return this.agent(ctx)?.session?.getPlanModeState()?.enabled ?? false;
  }

  /** The login or the key that a session's call went out under, if that can be told. */
  async account(ctx: ExtensionContext, provider: string) {
    const session = this.agent(ctx)?.session?.sessionId ?? ctx.sessionManager.getSessionId();
    return new Credentials(ctx.modelRegistry.authStorage).account(provider, session);
  }

  /** Those of the providers whose calls go out under an OAuth login. */
  async loggedIn(ctx: ExtensionContext, providers: string[]): Promise<string[]> {
    const credentials = new Credentials(ctx.modelRegistry.authStorage);
    const found = await Promise.all(providers.map((name) => credentials.usesLogin(name)));
    return providers.filter((_name, place) => found[place]);
  }

  async classify(message: AssistantMessage) {
    return classification(message, (await this.retryAfter()).extractProviderRetryHint);
  }

  secrets(ctx: ExtensionContext): Promise<string[]> {
    const providers = new Set(ctx.modelRegistry.getAvailable().map((model) => model.provider));
    return new Credentials(ctx.modelRegistry.authStorage).secrets([...providers]);
  }

  splitDispatch(system: string[]): { stable: string[]; moved: string } {
    const moved: string[] = [];
    const take = (section: string) => {
      moved.push(section.trim());
      return "";
    };
    const stable = system.map((block) =>
      block.startsWith("§ Role\n")
        ? block.replace(BATCH_SECTIONS, take).replace(PEERS_SECTION, take)
        : block,
    );
    return { stable, moved: moved.join("\n\n") };
  }

  /** The files that a tool call would write. Addresses such as `local://` are no files of ours. */
  writtenPaths(ctx: ExtensionContext, tool: string, input: object): string[] {
    if (!["write", "edit", "ast_edit"].includes(tool)) return [];
    const { path, paths, edits, input: script } = input as Record<string, unknown>;
    const matched = this.agent(ctx)?.session?.getToolByName(tool)?.matcherPaths?.(input);
    const renamed = Array.isArray(edits) ? edits.map((edit) => edit?.rename) : [];
    const moved = [...`${script ?? ""}`.matchAll(MOVE_TARGETS)].map((found) => found[1]);
    return [path, paths, matched, renamed, moved]
      .flat()
      .filter((name) => typeof name === "string")
      .map((name) => name.replace(/^\[(.*?)(#\w{4})?\]$/, "$1").replace(/^file:\/\//, ""))
      .filter((name) => !/^[a-z][\w+.-]+:\//i.test(name))
      .map((name) => resolve(ctx.cwd, name.replace(/^~(?=[\\/])/, homedir())));
  }

  /** A tool's output without the timing and the count of repeats that omp adds to it. */
  ownOutput(output: string): string {
    return output.replace(/^(Wall time: |\[You have received this identical ).*$/gm, "").trim();
  }

  /**
   * The session's own method builds the catalogue of every provider with a usage endpoint, only to
   * find its address. Providers without credentials are never asked, so they need none.
   */
  async usageReports(ctx: ExtensionContext) {
    const models = ctx.modelRegistry;
    const hasKey = (provider: string) => models.hasConfiguredAuth({ provider } as Model);
    // Only the session knows which of this provider's endpoints the user chose.
    if (hasKey("google-antigravity")) return this.agent(ctx)?.session?.fetchUsageReports();
    const options = {
      baseUrlResolver: (id: string) => (hasKey(id) ? models.getProviderBaseUrl(id) : undefined),
    };
    return this.registry
      ? (models.authStorage as unknown as Auth183).usage.reports(options)
      : models.authStorage.fetchUsageReports(options);
  }

  async forgetUsage(ctx: ExtensionContext): Promise<void> {
    const auth = ctx.modelRegistry.authStorage;
    await (this.registry
      ? (auth as unknown as Auth183).usage.invalidate()
      : auth.invalidateUsageCache());
  }
}
