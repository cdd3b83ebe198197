import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { findProgram } from "../support/programs.ts";

const promtool = findProgram("promtool");

test.runIf(promtool)("the example alerts fire when they should, and not before", () => {
  const cases = fileURLToPath(new URL("alerts.cases.yaml", import.meta.url));
  expect(execFileSync(promtool, ["test", "rules", cases], { encoding: "utf8" })).toContain(
    "SUCCESS",
  );
});
