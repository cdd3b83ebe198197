import type { SendClient } from "../../client/src/index.ts";
import { formOf, keyOf, openCampaign } from "../bulk/campaign.ts";
import { planRun } from "../bulk/plan.ts";
import { Spool } from "../bulk/spool.ts";
import { InputError } from "../support/input-error.ts";
import type { Output } from "./command.ts";
import type { SendOptions } from "./commands/send.ts";

/** As a file of one row, so that under one `--key` a person gets one text, whichever way it goes. */
export async function sendOne(
  client: SendClient,
  typed: string,
  options: SendOptions,
): Promise<Output> {
  const { from, body, type } = options;
  const { normalise, expected } = formOf(type);
  const to = normalise(typed);
  if (!to) throw new InputError(`--to must be ${expected}.`);

  const campaign = await openCampaign(client, options);
  using spool = new Spool();
  spool.add({ line: 1, recipient: to, body, problem: null, isAddress: true });
  await planRun(campaign, spool, () => {});
  const [[row] = []] = spool.chunks(1);
  if (!row || row.detail) throw new InputError(`${row?.detail} Nothing was sent.`);

  const receipt = await client.send(
    { from, to, body, type },
    { idempotencyKey: keyOf(campaign, row) },
  );
  const { messageId, replayed, repeat } = receipt;
  const text =
    replayed || repeat
      ? `Already accepted as ${messageId}. Nothing new was sent.`
      : `Accepted as ${messageId}.`;
  return { json: receipt, text };
}
