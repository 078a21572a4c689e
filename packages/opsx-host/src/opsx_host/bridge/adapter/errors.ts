// omp's own reading of a failed request.

import type { AssistantMessage } from "@oh-my-pi/pi-ai";

export type RetryHint = (provider: string, message: string) => number | undefined;

// The bits of a message's `errorId`, which omp does not export to extensions.
const FLAGS = {
  empty_response: 0x2000,
  account_policy: 0x4000,
  content_blocked: 0x8000,
  thinking_loop: 0x1_0000,
  transient: 0x2_0000,
  timeout: 0x4_0000,
  usage_limit: 0x8_0000,
  stale_item: 0x10_0000,
  malformed_call: 0x20_0000,
  context_overflow: 0x80_0000,
  grammar: 0x1000_0000,
  fast_mode: 0x2000_0000,
  login_expired: 0x4000_0000,
  payload_rejected: 0x8000_0000,
};

export function classification(message: AssistantMessage, retryHint: RetryHint) {
  const milliseconds = retryHint(message.provider, message.errorMessage ?? "");
  return {
    status: message.errorStatus ?? null,
    flags: Object.entries(FLAGS).flatMap(([name, bit]) =>
      (message.errorId ?? 0) & bit ? name : [],
    ),
    retry_after: milliseconds === undefined ? null : milliseconds / 1000,
  };
}
