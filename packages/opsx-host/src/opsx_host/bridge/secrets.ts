// Keeps credentials from the sidecar. Prompts, cards, reports and command output have to cross,
// so known keys and the usual shapes of one are masked on the way.

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
// The shared ledger's own credentials.
const NEEDED_NAME = /^(OPSX_|PG)/;
const SHORTEST = 12;
const MASK = "[secret]";
const SHAPES = new RegExp(
  [
    /\b(?:sk|pk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{16,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|AKIA|hf_|npm_)(?=[\w-]{0,60}\d)[\w-]{16,}/,
    /\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}/,
    /(?<=\bBearer )[\w.~+/=-]{16,}/,
    /(?<=:\/\/[^\s:/@]{0,64}:)[^\s/@]{1,256}(?=@)/,
    /-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=]*/,
  ]
    .map((shape) => shape.source)
    .join("|"),
  "g",
);

const known = Object.entries(process.env)
  .filter(([name, value]) => SECRET_NAME.test(name) && !/^[/~]|\s/.test(value ?? ""))
  .map(([, value]) => value ?? "")
  .filter((value) => value.length >= SHORTEST);

export function masked(text: string): string {
  return known.reduce((rest, key) => rest.replaceAll(key, MASK), text).replace(SHAPES, MASK);
}

export function maskedDeep(data: unknown): unknown {
  const mask = (_key: string, value: unknown) =>
    typeof value === "string" ? masked(value) : value;
  return JSON.parse(JSON.stringify(data ?? null, mask));
}

/** A provider's error may quote the key in any shape, and only its ordinary words are needed. */
export function plainWords(error: string): string {
  return error
    .slice(0, 2000)
    .split(/[\s"'.,:;(){}[\]]+/)
    .filter((word) => /^[a-z]{1,15}([_-][a-z]{1,15}){0,3}$/i.test(word) && !/^sk\b/.test(word))
    .join(" ");
}

export function environment(): NodeJS.ProcessEnv {
  const entries = Object.entries(process.env);
  return Object.fromEntries(
    entries.filter(([name]) => NEEDED_NAME.test(name) || !SECRET_NAME.test(name)),
  );
}
