/** Thrown by a tool, or by what it calls, when the model can put things right. The message says how. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}
