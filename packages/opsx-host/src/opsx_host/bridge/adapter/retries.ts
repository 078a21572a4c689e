// Sends a request again, without omp ever seeing the attempts that were refused.

import type {
  AssistantMessage,
  AssistantMessageEvent,
  AssistantMessageEventStream,
} from "@oh-my-pi/pi-ai";

type Send = () => AssistantMessageEventStream | Promise<AssistantMessageEventStream>;
type Retries = (error: AssistantMessage) => Promise<boolean>;

/** Pass on, through `outer`, the first attempt that begins an answer or is not to be retried. */
export function withRetries(outer: AssistantMessageEventStream, send: Send, retries: Retries) {
  const run = async () => {
    while (!(await passOn(await send(), outer, retries)));
  };
  run().catch((error) => outer.fail(error));
  return outer;
}

async function passOn(
  inner: AssistantMessageEventStream,
  outer: AssistantMessageEventStream,
  retries: Retries,
): Promise<boolean> {
  outer.forwardLocalWorkFrom(inner);
  let opening: AssistantMessageEvent[] | undefined = [];
  for await (const event of inner) {
    if (opening && event.type === "start") {
      opening.push(event);
      continue;
    }
    const refused = opening && event.type === "error" && event.error.stopReason === "error";
    if (refused && (await retries(event.error))) return false;
    for (const each of [...(opening ?? []), event]) outer.push(each);
    opening = undefined;
  }
  if (!outer.done) outer.end(await inner.result());
  return true;
}
