// `sendonce send --csv`: read, preview, ask, send, and write the results.
import { createInterface } from "node:readline/promises";
import { setFlagsFromString } from "node:v8";
import type { SendClient } from "../../client/src/index.ts";
import { formatDollars } from "../billing/money.ts";
import { formOf, MAX_CHUNK_ROWS, openCampaign } from "../bulk/campaign.ts";
import { type Plan, planRun } from "../bulk/plan.ts";
import { defaultResultPath, ResultFile } from "../bulk/result-file.ts";
import { Run } from "../bulk/run.ts";
import { readSheet } from "../bulk/sheet.ts";
import { type Outcome, Spool } from "../bulk/spool.ts";
import { Template } from "../bulk/template.ts";
import { InputError } from "../support/input-error.ts";
import { type Output, table } from "./command.ts";
import type { SendOptions } from "./commands/send.ts";
import { ProgressBar } from "./progress.ts";

const count = (number: number) => number.toLocaleString("en");

export async function sendCsv(
  client: SendClient,
  file: string,
  options: SendOptions,
): Promise<Output> {
  // Nearly all that a run allocates is dead within a chunk, and V8 would let it pile up.
  setFlagsFromString("--optimize-for-size");
  const { type, column, dryRun, out } = options;
  using spool = new Spool();
  let rows = 0;
  const sheet = {
    form: formOf(type),
    template: new Template(options.body),
    column,
  };
  await readSheet(file, sheet, (row) => {
    spool.add(row);
    rows += 1;
  });
  if (rows === 0) throw new InputError(`${file} has no rows under its header.`);
  spool.markRepeats();
  const campaign = await openCampaign(client, options);
  const plan = await withProgress("Checking", rows, (advance) => planRun(campaign, spool, advance));

  const isStopped = plan.problemCount > 0 && !options.skipProblems;
  if (dryRun || isStopped) {
    if (isStopped) process.exitCode = 1;
    if (dryRun && out) {
      using results = new ResultFile(out, campaign);
      for (const chunk of spool.chunks(MAX_CHUNK_ROWS)) results.write(chunk);
    }
    const advice = isStopped ? " Mend those rows, or leave them out with --skip-problems." : "";
    return {
      json: { rows, plan, sent: false },
      text: `${describe(plan)}\n\nNothing was sent.${advice}`,
    };
  }

  console.error(`${describe(plan)}\n`);
  if (plan.recipients > 0 && !options.yes) await confirm(plan);
  const resultFile = out ?? defaultResultPath(file, campaign.name);
  using results = new ResultFile(resultFile, campaign);
  const run = new Run(campaign, plan);
  const outcomes: Partial<Record<Outcome, number>> = {};
  await withProgress("Sending", rows, async (advance) => {
    for await (const chunk of run.settle(spool)) {
      results.write(chunk);
      for (const { outcome } of chunk) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      advance(chunk.length);
    }
  });

  const isUnfinished = outcomes.not_sent ?? outcomes.refused ?? outcomes.unknown;
  if (isUnfinished) process.exitCode = 1;
  const lines = [
    `${Object.entries(outcomes)
      .map(
        ([outcome, rows]) =>
          `${count(rows)} ${outcome === "problem" ? "left out" : outcome.replace("_", " ")}`,
      )
      .join(", ")}. Each row is in ${resultFile}.`,
    run.stoppedBy && `It stopped early. ${run.stoppedBy}`,
    isUnfinished &&
      "When the cause is mended, run the same command again. Nobody gets a second text.",
  ];
  const json = { rows, plan, sent: true, outcomes, stoppedBy: run.stoppedBy, resultFile };
  return { json, text: lines.filter(Boolean).join("\n") };
}

async function withProgress<Result>(
  label: string,
  total: number,
  work: (advance: (count: number) => void) => Promise<Result>,
): Promise<Result> {
  using bar = new ProgressBar(label, total);
  return await work((count) => bar.advance(count));
}

function describe(plan: Plan): string {
  const {
    recipients,
    refusedBefore,
    priceMicros,
    availableMicros,
    sample,
    problems,
    problemCount,
  } = plan;
  const isShort = availableMicros !== null && availableMicros < priceMicros;
  const ifAny = (label: string, rows: number) => (rows > 0 ? [[label, count(rows)]] : []);
  const unshown = problemCount - problems.length;
  return [
    ...problems.map(({ line, problem }) => `Line ${line}: ${problem}`),
    ...(unshown > 0 ? [`And ${count(unshown)} more, which --dry-run --out FILE lists.`] : []),
    ...(problemCount > 0 ? [""] : []),
    table([
      [
        "Recipients",
        count(recipients) +
          (refusedBefore > 0 ? `, of whom ${count(refusedBefore)} were refused before` : ""),
      ],
      ["Segments", count(plan.segments)],
      [
        "Cost",
        formatDollars(priceMicros) +
          (isShort ? `, but only ${formatDollars(availableMicros)} is available` : ""),
      ],
      ...ifAny("Already accepted", plan.alreadyAccepted),
      ...ifAny("Opted out or barred", plan.blocked),
      ...ifAny("Problems", problemCount),
      ...(sample ? [["First text", `${JSON.stringify(sample.body)} to ${sample.to}`]] : []),
    ]),
  ].join("\n");
}

async function confirm({ recipients }: Plan): Promise<void> {
  if (!process.stdin.isTTY)
    throw new InputError("Nothing was sent, as there is no terminal to ask. Add --yes.");
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`Send to ${count(recipients)}? [y/N] `).catch(() => "");
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError("Nothing was sent.");
}
