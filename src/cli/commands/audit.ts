import type { Command } from "commander";
import type { Audit, Check } from "../../audit/audit.ts";
import { act } from "../command.ts";

export function addAuditCommand(program: Command): void {
  program
    .command("audit")
    .description("recompute balances and check the promise from the stored rows")
    .addHelpText(
      "after",
      "\nIt only reads, and is safe while serving. It exits with 1 if a check fails.",
    )
    .action((_, command: Command) =>
      act(command, "audit", {}, (result) => {
        if (!result.ok) process.exitCode = 1;
        return describeAudit(result);
      }),
    );
}

function describeAudit({ ok, checks, messages }: Audit): string {
  const counts = Object.entries(messages).map(([status, count]) => `${count} ${status}`);
  return [
    ...checks.map(describeCheck),
    "",
    `Messages: ${counts.join(", ") || "none"}.`,
    ok ? "Every check passed." : "The audit FAILED.",
  ].join("\n");
}

function describeCheck({ holds, violations, examples }: Check): string {
  if (violations === 0) return `ok      ${holds}`;
  const more = violations > examples.length ? ` and ${violations - examples.length} more` : "";
  return `BROKEN  ${holds}\n        Not so for ${examples.join(", ")}${more}`;
}
