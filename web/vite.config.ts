import { rmSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../internal/console/dist",
    emptyOutDir: false, // favicon.svg is a source, so that the Go package builds without the page.
    cssTarget: ["chrome123", "firefox120", "safari17.5"], // The first with light-dark().
    license: { fileName: "licenses.txt" },
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  plugins: [
    {
      name: "remove-old-assets",
      generateBundle({ dir }) {
        if (dir) rmSync(join(dir, "assets"), { recursive: true, force: true });
      },
    },
  ],
});
