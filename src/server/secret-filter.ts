import { redactor } from "../core/redact.ts";

type Secrets = Record<string, string>;

/** Replaces secrets in a text just as the journal does in events. */
export function redactText(secrets: Secrets, message: string): string {
  return (redactor(secrets)({ type: "problem.reported", message }) as { message: string }).message;
}

/** Redacts text that comes in pieces, by holding back an end that may be the start of a secret. */
export class SecretFilter {
  readonly #secrets: Secrets;
  #held = "";

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  push(piece: string): string {
    const text = redactText(this.#secrets, this.#held + piece);
    const cut = Math.min(text.length, ...Object.values(this.#secrets).map((secret) => startOfTail(text, secret)));
    this.#held = text.slice(cut);
    return text.slice(0, cut);
  }

  end(): string {
    return this.#held;
  }
}

/** Where the longest end of `text` begins that `secret` starts with. */
function startOfTail(text: string, secret: string): number {
  let at = Math.max(0, text.length - secret.length + 1);
  while (!secret.startsWith(text.slice(at))) at++;
  return at;
}
