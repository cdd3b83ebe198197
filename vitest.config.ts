import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const common = { testTimeout: 240_000, hookTimeout: 60_000, expect: { requireAssertions: true } };
const onBothEngines = { ...common, include: ["test/{gateway,process}/*.test.ts"] };

export default defineConfig({
  test: {
    // The default leaves a core free, which on two doubles the time.
    maxWorkers: Math.min(availableParallelism(), 8),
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
