// The extension's entry point. omp runs it once per session, subagents included, and twice if the
// plugin is both linked and configured.

import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@oh-my-pi/pi-coding-agent";
import type { HostModules } from "./adapter";
import type { Install, Shared } from "./plugin";

// Two copies of this module must still share one sidecar, so the state is global.
const SHARED = Symbol.for("opsx.bridge");
const globals = globalThis as { [SHARED]?: Shared };

// omp parses and rewrites every file that an entry point names before it runs any, which takes
// longer than loading them. So only this file imports from omp, and it names no other.
const load = (name: string) => import(`${import.meta.dir}/${name}.ts`);

export default async function opsx(pi: ExtensionAPI): Promise<void> {
  const install: Install = JSON.parse(readFileSync(`${import.meta.dir}/install.json`, "utf8"));
  // Python starts first, to be ready when omp is.
  const { Supervisor }: typeof import("./supervisor") = await load("supervisor");
  globals[SHARED] ??= {
    supervisor: new Supervisor(install.python, (line) => pi.logger.warn(`opsx: ${line}`)),
    threads: new WeakMap(),
  };
  const modules: HostModules = {
    roles: await import("@oh-my-pi/pi-coding-agent/config/model-roles"),
    utils: await import("@oh-my-pi/pi-utils"),
    // @ts-expect-error The module exists from 18.3 on; types come from 18.2.
    registry: () => import("@oh-my-pi/pi-coding-agent/config/registry"),
  };
  const { register }: typeof import("./plugin") = await load("plugin");
  await register(pi, install, globals[SHARED], modules);
}
