import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Account, MessageType } from "../db/tables.ts";
import { InputError } from "../support/input-error.ts";
import { SELF_HOSTED, SHIPPED_PLANS } from "./shipped-plans.ts";
import type { Terms } from "./terms.ts";

type Subscription = Pick<Account, "plan" | "plan_terms" | "own_terms">;

const parsed = new WeakMap<Subscription, Subscription & { readonly terms: Terms }>();

/** The plan's terms, under those that the account has of its own. */
export function termsOf(account: Subscription): Terms {
  const { plan, plan_terms, own_terms } = account;
  const known = parsed.get(account);
  if (known?.plan === plan && known.own_terms === own_terms) return known.terms;
  const terms = { ...planFrom(plan, plan_terms), ...JSON.parse(own_terms) };
  parsed.set(account, { plan, plan_terms, own_terms, terms });
  return terms;
}

/** A term that is newer than the stored plan has its shipped value. */
function planFrom(name: string, stored: string | null): Terms {
  return { ...(SHIPPED_PLANS.get(name) ?? SELF_HOSTED), ...JSON.parse(stored ?? "{}") };
}

export async function listPlans(reader: Reader): Promise<Map<string, Terms>> {
  const stored = await reader.all(query.selectFrom("plans").selectAll().orderBy("name"));
  return new Map([
    ...SHIPPED_PLANS,
    ...stored.map(({ name, terms }) => [name, planFrom(name, terms)] as const),
  ]);
}

export async function findPlan(reader: Reader, name: string): Promise<Terms> {
  const plans = await listPlans(reader);
  const terms = plans.get(name);
  if (terms) return terms;
  throw new InputError(`No plan is named "${name}". These exist: ${[...plans.keys()].join(", ")}.`);
}

/** With `from`, it makes a new plan as a copy of that one. */
export function savePlan(
  db: Database,
  name: string,
  changes: Partial<Terms>,
  from?: string,
): Promise<Terms> {
  if (!/^[a-z\d][a-z\d-]{0,31}$/.test(name)) {
    throw new InputError("A plan's name is up to 32 lower-case letters, digits and dashes.");
  }
  return db.transaction([], async (tx) => {
    await tx.lockShared();
    if (from !== undefined && (await listPlans(tx)).has(name))
      throw new InputError(`A plan named "${name}" already exists.`);
    const changed = { ...(await findPlan(tx, from ?? name)), ...changes };
    const terms = JSON.stringify(changed);
    tx.execute(
      query
        .insertInto("plans")
        .values({ name, terms })
        .onConflict((conflict) => conflict.column("name").doUpdateSet({ terms })),
    );
    return changed;
  });
}

/** For one segment, recipient or message, with passthrough. Nothing if the plan leaves it out. */
export function unitPrice(
  account: Subscription,
  type: MessageType,
  sender: string,
): number | undefined {
  const terms = termsOf(account);
  if (type !== "sms" && type !== "mms") return terms[`${type}Micros`] ?? undefined;
  const names = PRICE_NAMES[type];
  const price = terms[names[routeTypeOf(sender)]];
  return price === null ? undefined : price + terms[names.passthrough];
}

const PRICE_NAMES = {
  sms: {
    ordinary: "smsMicros",
    tollFree: "smsTollFreeMicros",
    shortCode: "smsShortCodeMicros",
    passthrough: "smsPassthroughMicros",
  },
  mms: {
    ordinary: "mmsMicros",
    tollFree: "mmsTollFreeMicros",
    shortCode: "mmsShortCodeMicros",
    passthrough: "mmsPassthroughMicros",
  },
} as const;

function routeTypeOf(sender: string) {
  if (/^\d+$/.test(sender)) return "shortCode";
  return /^\+18(00|33|44|55|66|77|88)/.test(sender) ? "tollFree" : "ordinary";
}
