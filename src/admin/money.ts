import { findAccount } from "../accounts/accounts.ts";
import { type FeeKind, postFee, topUp } from "../billing/payments.ts";
import { closeDuePeriods } from "../billing/periods.ts";
import { findPlan, listPlans, savePlan } from "../billing/plans.ts";
import { listStatements } from "../billing/statements.ts";
import { checkTerms } from "../billing/terms.ts";
import { InputError, NotFoundError } from "../support/input-error.ts";
import type { Admin, OfAccount } from "./admin.ts";

interface Posting extends OfAccount {
  readonly amountMicros: number;
  readonly key: string;
}

export async function addFunds({ db }: Admin, { account, amountMicros, key }: Posting) {
  return topUp(db, { accountId: (await findAccount(db, account)).id, amountMicros, key });
}

export async function chargeFee(
  { db }: Admin,
  { account, amountMicros, key, kind }: Posting & { kind: FeeKind },
) {
  return postFee(db, { accountId: (await findAccount(db, account)).id, amountMicros, key }, kind);
}

export async function statements({ db }: Admin, input: OfAccount & { period?: string }) {
  const { id, name } = await findAccount(db, input.account);
  const all = await listStatements(db, id);
  const wanted =
    input.period === undefined ? all : all.filter(({ period }) => String(period) === input.period);
  if (wanted.length === 0)
    throw new NotFoundError(`The account's periods are numbered 1 to ${all.length}.`);
  return { account: name, statements: wanted };
}

export async function plans({ db }: Admin, _: object) {
  return { plans: [...(await listPlans(db))].map(([name, terms]) => ({ name, terms })) };
}

export async function setPlan(
  { db }: Admin,
  {
    name,
    terms = {},
    from,
  }: { name: string; terms?: Readonly<Record<string, unknown>>; from?: string },
) {
  const changes = checkTerms(terms);
  await findPlan(db, from ?? name);
  if (from === undefined && Object.keys(changes).length === 0)
    throw new InputError("Nothing to change. Give a term and its value.");
  // Periods that have ended are charged on the terms that they had.
  await closeDuePeriods(db);
  return { name, terms: await savePlan(db, name, changes, from) };
}
