/** A fault in what the user asked for or configured. Its message names the cause and the fix; the CLI exits with 2. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
