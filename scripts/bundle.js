// Builds the dashboard, and the executable as a few files. Node takes longer to find and link the dependencies'
// thousand modules than to run them, so this cuts the start of each command by more than half.
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { relative, sep } from "node:path";
import { build } from "esbuild";

/** A module goes on finding files as if `dist` had the layout of `src`. */
const keepLocations = {
  name: "keep-locations",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const built = relative("src", path).replaceAll(sep, "/").replace(/ts$/, "js");
      const url = `new URL("../${built}", import.meta.url).href`;
      const contents = readFileSync(path, "utf8").replaceAll("import.meta.url", url);
      return { contents, loader: "ts" };
    });
  },
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/cli/main.ts", "src/db/sqlite/worker.ts", "src/providers/calls/worker.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  sourcemap: true,
  format: "esm",
  platform: "node",
  target: "node26",
  external: ["better-sqlite3", "pg-native"],
  // CommonJS dependencies need `require` for Node's own modules.
  banner: {
    js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);',
  },
  plugins: [keepLocations],
});
chmodSync("dist/cli/main.js", 0o755);

await build({
  entryPoints: ["dashboard/main.tsx", "dashboard/main.css", "dashboard/index.html"],
  outdir: "dist/dashboard",
  loader: { ".html": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
});
