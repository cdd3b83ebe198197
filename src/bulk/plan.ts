// Asks the server what each row would cost, and what earlier runs did with it. It sends nothing.
import { Readable } from "node:stream";
import type { BatchPreview, ItemPreview } from "../../client/src/index.ts";
import { InputError } from "../support/input-error.ts";
import { batchOf, type Campaign, MAX_CHUNK_ROWS, unsent } from "./campaign.ts";
import type { Row, Spool } from "./spool.ts";

const PROBLEMS_SHOWN = 20;
const BLOCKS = new Set(["recipient_opted_out", "country_not_allowed"]);

export interface Plan extends Omit<BatchPreview, "results"> {
  recipients: number;
  segments: number;
  priceMicros: number;
  /** Among the recipients: an earlier run's refusal is stored under their last key. */
  refusedBefore: number;
  alreadyAccepted: number;
  blocked: number;
  problemCount: number;
  /** The first few. */
  readonly problems: { line: number; problem: string | null }[];
  sample: { to: string; body: string } | null;
}

export async function planRun(
  campaign: Campaign,
  spool: Spool,
  onRows: (count: number) => void,
): Promise<Plan> {
  const plan: Plan = {
    ...{
      recipients: 0,
      segments: 0,
      priceMicros: 0,
      refusedBefore: 0,
      alreadyAccepted: 0,
      blocked: 0,
    },
    ...{ problemCount: 0, problems: [], sample: null, availableMicros: null, rateLimit: null },
  };

  async function lookUp(chunk: Row[]): Promise<Row[]> {
    for (let open = unsent(chunk); open.length > 0;) {
      const { results, ...account } = await campaign.client.previewBatch(batchOf(campaign, open));
      Object.assign(plan, account);
      open = open.filter((row, index) => {
        const preview = results[index] as ItemPreview;
        // Only a refusal that is stored proves that its key sent nothing, and never will.
        if (preview.stored && preview.stored.status >= 400) return ++row.generation;
        judge(row, preview);
        if (row.outcome !== "not_sent" || row.generation > 1) spool.save(row);
        if (row.outcome !== "not_sent") return false;
        plan.segments += preview.segments;
        plan.priceMicros += preview.priceMicros;
        return false;
      });
    }
    return chunk;
  }

  // Two at a time, so that the server works while the next is made.
  const chunks = Readable.from(spool.chunks(MAX_CHUNK_ROWS), { highWaterMark: 1 });
  for await (const chunk of chunks.map(lookUp, { concurrency: 2, highWaterMark: 0 })) {
    for (const row of chunk) tally(plan, row);
    onRows(chunk.length);
  }
  return plan;
}

function judge(row: Row, { stored, error }: ItemPreview): void {
  if (stored) {
    row.outcome = "already_accepted";
    row.messageId = stored.messageId;
  } else if (error) {
    const isRowsOwn =
      BLOCKS.has(error.code) || ["body", "to"].includes(error.details?.[0]?.path ?? "");
    if (!isRowsOwn) throw new InputError(`${error.message} Nothing was sent.`);
    row.outcome = BLOCKS.has(error.code) ? "blocked" : "problem";
    row.detail = error.message;
  }
}

function tally(plan: Plan, { outcome, line, detail, generation, recipient, body }: Row): void {
  if (outcome === "already_accepted") plan.alreadyAccepted += 1;
  else if (outcome === "blocked") plan.blocked += 1;
  else if (outcome === "problem") {
    if (++plan.problemCount <= PROBLEMS_SHOWN) plan.problems.push({ line, problem: detail });
  } else {
    plan.recipients += 1;
    if (generation > 1) plan.refusedBefore += 1;
    plan.sample ??= { to: recipient, body };
  }
}
