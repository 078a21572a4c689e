// omp's credentials, which 18.2 and 18.3 keep behind different methods.

import type { AuthStorage } from "@oh-my-pi/pi-coding-agent";

interface Auth183 {
  oauth: { identity: AuthStorage["getOAuthAccountIdentity"] };
  keys: { source: AuthStorage["getCredentialOrigin"]; peek: AuthStorage["peekApiKey"] };
  credentials: { list: AuthStorage["listStoredCredentials"] };
}

export class Credentials {
  readonly #auth: Auth183;

  constructor(auth: AuthStorage) {
    this.#auth =
      "keys" in auth
        ? (auth as unknown as Auth183)
        : {
            oauth: { identity: (...args) => auth.getOAuthAccountIdentity(...args) },
            keys: {
              source: (provider) => auth.getCredentialOrigin(provider),
              peek: (provider) => auth.peekApiKey(provider),
            },
            credentials: { list: (provider) => auth.listStoredCredentials(provider) },
          };
  }

  /** What stands for the account of a call: its login, or its key if the provider has no other. */
  async account(provider: string, session: string): Promise<object | string | undefined> {
    const login = this.#auth.oauth.identity(provider, session);
    if (login) return login;
    const origin = this.#auth.keys.source(provider)?.kind;
    const rotates = origin === "api_key" && this.#auth.credentials.list(provider).length > 1;
    return origin === "oauth" || rotates ? undefined : this.#auth.keys.peek(provider);
  }

  /** Whether a provider's calls go out under a login. A stored one loses to any explicit key. */
  async usesLogin(provider: string): Promise<boolean> {
    if (this.#auth.keys.source(provider)?.kind === "oauth") return true;
    // Only Anthropic's login tokens can also be given in the place of a key.
    if (!provider.includes("anthropic")) return false;
    const key = await this.#auth.keys.peek(provider).catch(() => undefined);
    return Boolean(key?.includes("sk-ant-oat"));
  }

  /** Every key and token that omp holds for these providers, or has stored. */
  async secrets(providers: string[]): Promise<string[]> {
    const peeked = providers.map((name) => this.#auth.keys.peek(name).catch(() => undefined));
    const stored = this.#auth.credentials
      .list()
      .flatMap(({ credential }) =>
        credential.type === "oauth" ? [credential.access, credential.refresh] : [credential.key],
      );
    return [...(await Promise.all(peeked)), ...stored].filter((secret) => secret !== undefined);
  }
}
