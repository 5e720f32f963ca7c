// Node spends more time finding and linking hundreds of small modules than running them, so dist holds a few large ones.
import { readFileSync } from "node:fs";
import { posix, relative, sep } from "node:path";
import { build } from "rolldown";

/** The one dependency that is copied in: every start needs it, and it comes as 250 files. */
const INLINED = "kysely";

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

const keepLicence = {
  name: "keep-licence",
  generateBundle() {
    const source = readFileSync(`node_modules/${INLINED}/LICENSE`);
    this.emitFile({ type: "asset", fileName: `chunks/${INLINED}.LICENSE`, source });
  },
};

await build({
  input: { index: "src/index.ts", testing: "src/testing.ts", "cli/main": "src/cli/main.ts" },
  platform: "node",
  external: (id, importer, resolved) => Boolean(importer) && !resolved && !id.startsWith(".") && id !== INLINED,
  plugins: [keepModuleUrls, keepLicence],
  output: { dir: "dist", chunkFileNames: "chunks/[name].js", minifyInternalExports: false },
});
