import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Sharing modules between files spares each one seconds of loading. No test changes them.
const common = {
  isolate: false,
  testTimeout: 240_000,
  hookTimeout: 60_000,
  expect: { requireAssertions: true },
};
const onBothEngines = { ...common, include: ["test/{gateway,process}/*.test.ts"] };

export default defineConfig({
  test: {
    // One more than there are cores, as tests spend part of their time waiting.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      { test: { ...common, name: "unit", include: ["test/{unit,providers,client}/*.test.ts"] } },
      {
        test: {
          ...onBothEngines,
          name: "sqlite",
          provide: { engine: "sqlite" },
          setupFiles: "test/support/reuse-threads.ts",
        },
      },
      {
        test: {
          ...onBothEngines,
          name: "postgres",
          include: [...onBothEngines.include, "test/docs/*.test.ts"],
          provide: { engine: "postgres" },
          globalSetup: "test/support/global-setup.ts",
          setupFiles: "test/support/skip-without-postgres.ts",
        },
      },
    ],
  },
});
