// Runtime overrides of the host's settings, keeping ours apart from everyone else's.

import type { Settings } from "@oh-my-pi/pi-coding-agent";
import type { Adapter } from "./adapter";

type Entries = Record<string, unknown>;

export class Overrides {
  #roles: Record<string, string> = {};
  readonly #theirs = new Map<string, Entries>();
  readonly #ours = new Map<string, Entries>();

  constructor(
    private readonly adapter: Adapter,
    private readonly settings: Settings,
  ) {}

  /** Roles that a flag such as `--smol`, or another extension, has overridden. */
  foreignRoles(): Record<string, string> {
    const roles = Object.entries(this.settings.getModelRoles()).filter(
      ([role, value]) =>
        this.settings.getModelRoleProvenance(role) === "runtime" && value !== this.#roles[role],
    );
    return Object.fromEntries(roles) as Record<string, string>;
  }

  setRoles(roles: Record<string, string>): void {
    const foreign = this.foreignRoles();
    this.#roles = roles;
    this.adapter.setting(this.settings, "modelRoles").override({ ...roles, ...foreign });
  }

  /** The entries of a map setting as they stand without ours. */
  theirs(path: string): Entries {
    const entries = { ...(this.adapter.setting(this.settings, path).get() as Entries) };
    for (const key of Object.keys(this.#ours.get(path) ?? {})) {
      const hidden = this.#theirs.get(path)?.[key];
      if (hidden === undefined) delete entries[key];
      else entries[key] = hidden;
    }
    return entries;
  }

  /** Replace our entries in a map setting. */
  set(path: string, entries: Entries): void {
    const theirs = this.theirs(path);
    this.#theirs.set(path, theirs);
    this.#ours.set(path, entries);
    this.adapter.setting(this.settings, path).override({ ...theirs, ...entries });
  }
}
