// Everything that an operator can do. A command and its admin route both end here.
import { audit } from "../audit/audit.ts";
import { countRealUnknowns } from "../dispatch/unknowns.ts";
import { acknowledgeGap, declareReplication, describeGap } from "../operations/recovery.ts";
import * as accounts from "./accounts.ts";
import { type Admin, logged, type OfAccount, readLog } from "./admin.ts";
import * as credentials from "./credentials.ts";
import * as insight from "./insight.ts";
import * as money from "./money.ts";
import * as recipients from "./recipients.ts";
import * as sandbox from "./sandbox.ts";
import * as senders from "./senders.ts";
import * as tokens from "./tokens.ts";
import * as unknowns from "./unknowns.ts";
import * as webhooks from "./webhooks.ts";

/** A read-only token may do these. They are not logged. */
const READS = {
  "account list": accounts.list,
  "account show": accounts.show,
  "account statement": money.statements,
  "plan list": money.plans,
  "inbox show": accounts.showInbox,
  "provider list": senders.listProviders,
  "unknown list": unknowns.list,
  "opt-out list": recipients.optOuts,
  "token list": tokens.list,
  "recovery show": ({ db }: Admin, _: object) => describeGap(db),
  log: readLog,
  attention: async ({ db }: Admin, _: object) => ({
    ...(await describeGap(db)),
    unknowns: await countRealUnknowns(db),
  }),
  overview: insight.overview,
  mistakes: insight.mistakes,
  "message list": insight.listMessages,
  "message show": insight.showMessage,
  "provider health": senders.providerHealth,
  "webhook list": webhooks.list,
  "webhook deliveries": webhooks.deliveries,
  "sandbox list": sandbox.list,
  // A command has its readers to itself.
  audit: ({ db, via }: Admin, _: object) => audit(db, via === "command" ? 2 : 1),
};

const WRITES = {
  "account create": accounts.create,
  "account set": accounts.set,
  "account pause": accounts.setPaused(true),
  "account resume": accounts.setPaused(false),
  "account topup": money.addFunds,
  "account fee": money.chargeFee,
  "plan set": money.setPlan,
  "inbox set": accounts.setInbox,
  "credential create": credentials.create,
  "credential rotate": credentials.rotate,
  "credential revoke": credentials.revoke,
  "sender add": senders.add,
  "sender remove": senders.remove,
  "provider pause": senders.setPaused(true),
  "provider resume": senders.setPaused(false),
  "unknown resolve": unknowns.resolve,
  "opt-out add": recipients.setOptedOut(true),
  "opt-out remove": recipients.setOptedOut(false),
  "opt-out import": recipients.importOptOuts,
  // It changes nothing, but who took a person's data is worth a line in the log.
  "recipient export": recipients.exportRecipient,
  "recipient erase": recipients.eraseRecipient,
  "webhook replay": webhooks.replay,
  "webhook pause": webhooks.setPaused(true),
  "webhook resume": webhooks.setPaused(false),
  "sandbox send": sandbox.send,
  "sandbox reply": sandbox.reply,
  "token create": tokens.create,
  "token revoke": tokens.revoke,
  "recovery acknowledge": ({ db }: Admin, _: object) => acknowledgeGap(db),
  "recovery replication": ({ db }: Admin, { synchronous }: { synchronous: boolean }) =>
    declareReplication(db, synchronous),
};

type Actions = typeof READS & typeof WRITES;
export type ActionName = keyof Actions;
export type InputOf<Name extends ActionName> = Parameters<Actions[Name]>[1];
export type OutputOf<Name extends ActionName> = Awaited<ReturnType<Actions[Name]>>;

const ACTIONS = { ...READS, ...WRITES } as {
  [Name in ActionName]: (admin: Admin, input: InputOf<Name>) => Promise<OutputOf<Name>>;
};

export type ReadName = keyof typeof READS;

export const isRead = (name: ActionName): boolean => name in READS;

export function perform<Name extends ActionName>(
  admin: Admin,
  name: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name>> {
  const run = () => ACTIONS[name](admin, input);
  if (isRead(name)) return run();
  // The log outlives erasure, so nothing that could name a recipient goes into it.
  const address = name.startsWith("sender") ? {} : { address: undefined };
  const { account }: Partial<OfAccount> = Object(input);
  const kept = name.startsWith("sandbox")
    ? { account }
    : { ...input, ...address, csv: undefined, note: undefined };
  return logged(admin, name, kept, run);
}
