// A test-only extension: it answers omp's usage fetches from the file that quota.py writes.
import { readFileSync } from "node:fs";
import { join } from "node:path";

function read() {
  return JSON.parse(readFileSync(join(import.meta.dir, "feeds.json"), "utf8"));
}

function accountKeys(feed) {
  return feed.reports.map((_, index) => (index ? `${feed.key}-${index + 1}` : feed.key));
}

async function fetchUsage({ provider, credential }) {
  while (read()[provider].hang) {
    await new Promise((resolve) => setTimeout(resolve, 25).unref());
  }
  const feed = read()[provider];
  const index = accountKeys(feed).indexOf(credential.apiKey);
  const report = feed.reports[index];
  if (!report) return null;
  return {
    fetchedAt: Date.now(),
    metadata: { accountId: `account-${index + 1}` },
    ...report,
    provider,
    limits: report.limits.map((limit) => ({ ...limit, scope: { ...limit.scope, provider } })),
  };
}

export default function (pi) {
  for (const [id, feed] of Object.entries(read())) {
    pi.registerProvider(id, { apiKey: feed.key, usage: { id, fetchUsage } });
  }
  pi.on("session_start", async (_, ctx) => {
    const storage = ctx.modelRegistry.authStorage;
    for (const [id, feed] of Object.entries(read())) {
      if (feed.reports.length < 2) continue;
      const accounts = accountKeys(feed).map((key) => ({ type: "api_key", key }));
      // 18.3 moved `set` to `credentials`.
      await (storage.credentials ?? storage).set(id, accounts);
    }
  });
}
