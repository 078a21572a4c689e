// Keeps cost events on disk while no sidecar answers, for whichever omp next has one.

import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { type Event, find } from "./protocol";
import type { Sidecar } from "./sidecar";

/** A session's id, and an event of that session. */
export type SessionEvent = [string, Event];

const PROCESS = randomUUID();

export class Unsent {
  readonly #folder: string;

  constructor(agentDir: string) {
    this.#folder = join(agentDir, "opsx", "unsent");
  }

  keep(session: string, events: SessionEvent[]): void {
    const path = this.#path(session);
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(`${path}.new`, JSON.stringify(events), { mode: 0o600 });
    renameSync(`${path}.new`, path);
  }

  drop(session: string): void {
    rmSync(this.#path(session), { force: true });
  }

  /** The files of other omp processes. Delivering one twice is harmless. */
  waiting(): string[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names.filter((name) => name.endsWith(".json") && !name.startsWith(`${PROCESS}-`));
  }

  async deliver(name: string, sidecar: Sidecar): Promise<void> {
    const path = join(this.#folder, name);
    const events: SessionEvent[] = JSON.parse(readFileSync(path, "utf8"));
    let unbooked = 0;
    for (const [session, event] of events) {
      const booked = find(await sidecar.send(session, event), "booked")?.ids ?? [];
      // The file may have been damaged.
      const uses = event.type === "used" && Array.isArray(event.uses) ? event.uses : [];
      unbooked += uses.filter((use) => use?.id && !booked.includes(use.id)).length;
    }
    for (const session of new Set(events.map(([id]) => id))) {
      await sidecar.send(session, { type: "end" });
    }
    if (!unbooked) rmSync(path, { force: true });
  }

  #path(session: string): string {
    return join(this.#folder, `${PROCESS}-${session}.json`);
  }
}
