import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../core/usage-error.ts";

const CIPHER = "aes-256-gcm";
const [NONCE_BYTES, TAG_BYTES] = [12, 16];
const MIN_KEY_LENGTH = 32;

/** Encrypts secrets with a key that the database never sees. A sealed text opens only under its own `label`. */
export class Seal {
  readonly #key: Buffer;

  constructor(env: NodeJS.ProcessEnv, stateHome: string) {
    const file = join(stateHome, "vault.key");
    const text = (env.TEAMLOOM_VAULT_KEY || keyIn(file)).trim();
    if (text.length < MIN_KEY_LENGTH) {
      const source = env.TEAMLOOM_VAULT_KEY ? "TEAMLOOM_VAULT_KEY" : file;
      throw new UsageError(
        `${source} must hold ${MIN_KEY_LENGTH} characters or more, as from \`openssl rand -hex 32\`.`,
      );
    }
    this.#key = Buffer.from(hkdfSync("sha256", text, "", "teamloom vault", 32));
  }

  close(text: string, label: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(label));
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
  }

  open(sealed: string, label: string): string {
    const bytes = Buffer.from(sealed, "base64");
    const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(label)).setAuthTag(bytes.subarray(-TAG_BYTES));
    try {
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      throw new UsageError(`The secret ${label} was sealed with another vault key. Restore that key, or set it again.`);
    }
  }
}

/** A link appears whole or not at all, so processes that start together agree on one key. */
function keyIn(file: string): string {
  if (!existsSync(file)) {
    const draft = `${file}.${randomBytes(6).toString("hex")}`;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, "utf8");
}
