import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** Loads a package when it is first needed, for synchronous code that many runs never reach. */
export function onFirstUse<Package>(name: string): () => Package {
  let loaded: Package | undefined;
  return () => {
    loaded ??= require(name) as Package;
    return loaded;
  };
}
