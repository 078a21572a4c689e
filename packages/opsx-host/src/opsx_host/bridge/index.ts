// The extension's entry point. omp runs it once per session, subagents included, and twice if the
// plugin is both linked and configured.

import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@oh-my-pi/pi-coding-agent";

// omp reads and rewrites every file that an entry point imports, even with `import type`, before it
// runs any. That takes longer than loading them, so only this file imports values from omp, and it
// names the others in ways that omp does not follow.
type HostModules = import("./adapter").HostModules;
type Install = import("./plugin").Install;
type Shared = import("./plugin").Shared;
const load = (name: string) => import.meta.require(`${import.meta.dir}/${name}.ts`);

// Two copies of this module must still share one sidecar, so the state is global.
const SHARED = Symbol.for("opsx.bridge");
const globals = globalThis as { [SHARED]?: Shared };

export default async function opsx(pi: ExtensionAPI): Promise<void> {
  const install: Install = JSON.parse(readFileSync(`${import.meta.dir}/install.json`, "utf8"));
  const utils = await import("@oh-my-pi/pi-utils");
  // Python starts first, to be ready when omp is. A project's `.env` files are no settings of ours.
  const { Supervisor }: typeof import("./supervisor") = load("supervisor");
  globals[SHARED] ??= {
    supervisor: new Supervisor(install.python, utils.filterChildShellEnv(process.env), (line) =>
      pi.logger.warn(`opsx: ${line}`),
    ),
    threads: new WeakMap(),
  };
  const modules: HostModules = {
    roles: await import("@oh-my-pi/pi-coding-agent/config/model-roles"),
    ai: await import("@oh-my-pi/pi-ai"),
    utils,
    retryAfter: () => import("@oh-my-pi/pi-ai/utils/retry-after"),
    // @ts-expect-error The module exists from 18.3 on; types come from 18.2.
    registry: () => import("@oh-my-pi/pi-coding-agent/config/registry"),
  };
  const { register }: typeof import("./plugin") = load("plugin");
  await register(pi, install, globals[SHARED], modules);
}
