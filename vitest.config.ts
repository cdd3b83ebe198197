import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const common = { testTimeout: 120_000, hookTimeout: 60_000, expect: { requireAssertions: true } };
const onBothEngines = { ...common, include: ["test/{gateway,process}/*.test.ts"] };

export default defineConfig({
  test: {
    // The default leaves a core free, and the tests spend part of their time waiting for syncs.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      { test: { ...common, name: "unit", include: ["test/{unit,providers}/*.test.ts"] } },
      { test: { ...onBothEngines, name: "sqlite", provide: { engine: "sqlite" } } },
      {
        test: {
          ...onBothEngines,
          name: "postgres",
          provide: { engine: "postgres" },
          globalSetup: "test/support/global-setup.ts",
          setupFiles: "test/support/skip-without-postgres.ts",
        },
      },
    ],
  },
});
