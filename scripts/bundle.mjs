// Node spends more time finding and linking hundreds of small modules than running them, so dist holds a few large ones.
import { readFileSync } from "node:fs";
import { posix, relative, sep } from "node:path";
import { build } from "rolldown";

/** The dependencies that are copied in: every run needs them, and they come as hundreds of files. */
const INLINED = ["kysely", "@opentelemetry/api"];

const DIST = "<dist>";

/** `import.meta.url` stays the place that its module would have in dist, so paths hold whichever chunk it lands in. */
const keepModuleUrls = {
  name: "keep-module-urls",
  transform: {
    filter: { code: "import.meta.url" },
    handler(code, id) {
      const place = relative("src", id).replaceAll(sep, "/").replace(/\.ts$/, ".js");
      return code.replaceAll("import.meta.url", `new URL("${DIST}/${place}", import.meta.url).href`);
    },
  },
  renderChunk: (code, { fileName }) => code.replaceAll(DIST, posix.relative(posix.dirname(fileName), ".") || "."),
};

const keepLicences = {
  name: "keep-licences",
  generateBundle() {
    for (const name of INLINED) {
      const source = readFileSync(`node_modules/${name}/LICENSE`);
      this.emitFile({ type: "asset", fileName: `licences/${name}/LICENSE`, source });
    }
  },
};

await build({
  input: { index: "src/index.ts", testing: "src/testing.ts", "cli/main": "src/cli/main.ts" },
  platform: "node",
  resolve: { conditionNames: ["module", "import", "default"] },
  external: (id, importer, resolved) => Boolean(importer) && !resolved && !id.startsWith(".") && !INLINED.includes(id),
  plugins: [keepModuleUrls, keepLicences],
  output: { dir: "dist", chunkFileNames: "chunks/[name].js", minifyInternalExports: false },
});
