import type { Command } from "commander";
import type { OutputOf } from "../../admin/actions.ts";
import { TERM_NAMES } from "../../billing/terms.ts";
import { act, table } from "../command.ts";
import { formatTerm, labelOf, parseTerms } from "../terms.ts";

function plansText({ plans }: OutputOf<"plan list">): string {
  const rows = TERM_NAMES.map((term) => [
    labelOf(term),
    ...plans.map(({ terms }) => formatTerm(term, terms[term])),
  ]);
  return table([["TERM", ...plans.map(({ name }) => name)], ...rows]);
}

export function addPlanCommands(program: Command): void {
  const plans = program.command("plan").description("see and edit prices and limits");

  plans
    .command("list")
    .description("show every plan's terms")
    .action((_, command: Command) => act(command, "plan list", {}, plansText));

  plans
    .command("set <name> [term=value...]")
    .description("change a plan for all of its accounts; what was accepted keeps its price")
    .option("--from <plan>", "make a new plan, as a copy of this one")
    .addHelpText(
      "after",
      "\nExample:\n  sendonce plan set teams --from self-hosted sms=0.006 smsPassthrough=0.003 mms=none",
    )
    .action((name: string, pairs: string[], { from }: { from?: string }, command: Command) =>
      act(command, "plan set", { name, from, terms: parseTerms(pairs) }, (plan) =>
        plansText({ plans: [plan] }),
      ),
    );
}
