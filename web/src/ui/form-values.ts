import { ApiError } from "../api/client.ts";

/** Reads a form's fields. Their names are the API's paths, so that a refusal can point at one. */
export class FormValues {
  readonly #data: FormData;

  constructor(data: FormData) {
    this.#data = data;
  }

  /** Exactly as it was typed. */
  raw(name: string): string {
    return String(this.#data.get(name) ?? "");
  }

  text(name: string): string {
    return this.raw(name).trim();
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  number(name: string): number | undefined {
    return this.text(name) ? Number(this.text(name)) : undefined;
  }

  checked(name: string): boolean {
    return this.#data.has(name);
  }

  all(name: string): string[] {
    return this.#data.getAll(name).map(String);
  }

  files(name: string): File[] {
    return this.#data.getAll(name).filter((value): value is File => value instanceof File && value.name !== "");
  }

  lines(name: string): string[] {
    return this.raw(name)
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  }

  json(name: string): unknown {
    try {
      return this.text(name) ? JSON.parse(this.text(name)) : undefined;
    } catch (error) {
      throw new ApiError(400, `${name} is not JSON: ${(error as Error).message}`, name);
    }
  }

  /** What a `Pairs` field holds. */
  pairs(name: string): [string, string][] {
    const values = this.all(`${name}.value`);
    return this.all(name).map((key, index) => [key.trim(), values[index] ?? ""]);
  }
}
