import { createHash } from "node:crypto";

/** All of a simulation's chance, drawn from its seed. */
export class Chance {
  readonly #seed: number;
  #draws = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  fraction() {
    return (
      createHash("md5")
        .update(`${this.#seed} ${this.#draws++}`)
        .digest()
        .readUInt32LE() /
      2 ** 32
    );
  }

  below(limit: number) {
    return Math.floor(this.fraction() * limit);
  }

  oneIn(times: number) {
    return this.below(times) === 0;
  }

  pick<Option>(options: readonly Option[]) {
    return options[this.below(options.length)] as Option;
  }
}
