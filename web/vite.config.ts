import { rmSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vite";

const outDir = join(import.meta.dirname, "../internal/console/dist");

export default defineConfig({
  build: {
    outDir,
    emptyOutDir: false, // favicon.svg is a source, so that the Go package builds without the page.
    cssTarget: ["chrome123", "firefox120", "safari17.5"], // The first with light-dark().
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  plugins: [
    {
      name: "remove-old-assets",
      generateBundle() {
        rmSync(join(outDir, "assets"), { recursive: true, force: true });
      },
    },
  ],
});
