import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The content security policy takes fonts only as files.
    assetsInlineLimit: 0,
    // The first releases with both light-dark() and AbortSignal.any().
    target: ["chrome123", "firefox124", "safari17.5"],
    license: { fileName: "licenses.md" },
    // One file, so that no screen is missing when the server has been upgraded or is away.
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
  },
});
