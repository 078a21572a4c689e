// The credentials that only omp's process knows. The sidecar masks other secrets by their shape.

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
// The shared ledger's own credentials.
const NEEDED_NAME = /^(OPSX_|PG)/;
// Anything shorter is a setting or a placeholder, and may well be an ordinary word.
const SHORTEST_VALUE = 12;
const SHORTEST_KEY = 8;
const PLAIN_WORD = /^([a-z]{1,15}([_-][a-z]{1,15}){0,3}|\p{Script=Han}+)$/iu;
const MASK = "[secret]";

/** Replace omp's keys, and the environment's credentials, in every text of some data. */
export function masked<T>(data: T, keys: string[]): T {
  const values = Object.entries(process.env)
    .filter(([name]) => SECRET_NAME.test(name))
    .map(([, value]) => value ?? "")
    .filter((value) => value.length >= SHORTEST_VALUE && !/^[/~]|\s/.test(value));
  const secrets = [...values, ...keys.filter((key) => key.length >= SHORTEST_KEY)];
  // One key may begin with another.
  secrets.sort((a, b) => b.length - a.length);
  const mask = (_name: string, value: unknown) =>
    typeof value === "string"
      ? secrets.reduce((text, secret) => text.replaceAll(secret, MASK), value)
      : value;
  return JSON.parse(JSON.stringify(data ?? null, mask));
}

/** A provider's error may quote the key in any shape, and only its ordinary words are needed. */
export function plainWords(error: string): string {
  return error
    .slice(0, 2000)
    .replace(/\p{Script=Han}+/gu, " $& ")
    .split(/[\s"'`\\.,:;=!?(){}[\]]+/)
    .filter((word) => PLAIN_WORD.test(word) && !/^sk\b/.test(word))
    .join(" ");
}

export function withoutSecrets(environment: Record<string, string>): Record<string, string> {
  const entries = Object.entries(environment);
  return Object.fromEntries(
    entries.filter(([name]) => NEEDED_NAME.test(name) || !SECRET_NAME.test(name)),
  );
}
