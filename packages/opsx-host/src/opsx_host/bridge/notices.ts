// Shows the user a text, in whichever mode omp runs. No model sees it.

import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";
import { keepLastNotice } from "./adapter/screen";
import type { Level } from "./protocol";

/** `screen` is the main session's context: a subagent has no screen of its own. */
export function notify(screen: ExtensionContext, text: string, level: Level): void {
  if (screen.mode === "tui" || screen.mode === "rpc") screen.ui.notify(text, level);
  else if (screen.mode === "print" && level === "info") process.stdout.write(`${text}\n`);
  else process.stderr.write(`${text}\n`);
  if (screen.mode === "tui" && level === "info") keepLastNotice(screen);
}
