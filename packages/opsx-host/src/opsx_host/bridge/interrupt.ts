// Lets Esc end the long work of a slash command, for which omp has no signal of its own.

import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";

// Terminals with the Kitty keyboard protocol spell the key out.
const ESCAPE_KEYS = ["\x1b", "\x1b[27u", "\x1b[27;1u"];

export async function interruptible<T>(
  ctx: ExtensionContext,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const interrupt = new AbortController();
  const stopListening = ctx.ui.onTerminalInput((keys) => {
    if (!ESCAPE_KEYS.includes(keys)) return undefined;
    interrupt.abort();
    return { consume: true };
  });
  try {
    return await work(interrupt.signal);
  } finally {
    stopListening();
  }
}
