import { sql } from "kysely";
import { type Paging, readPage } from "../db/paging.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Intent } from "../recipients/keywords.ts";
import { removeEndpoint } from "../webhooks/endpoints.ts";

export interface KeywordRule {
  /** They add to the standard ones. */
  readonly keywords: readonly string[];
  /** Empty for none. */
  readonly reply: string;
}

export interface ProfileRules extends Readonly<Record<Intent, KeywordRule>> {
  readonly allowedCountries: readonly string[];
}

/** What a set of numbers have in common. */
export interface Profile extends Omit<Row<"messaging_profiles">, "rules"> {
  readonly rules: ProfileRules;
}

/** A sender in no profile follows these too, but may send to any country. */
export const DEFAULT_RULES: ProfileRules = {
  allowedCountries: ["US"],
  stop: {
    keywords: ["STOP"],
    reply: "You are unsubscribed and will get no more messages. Reply START to subscribe again.",
  },
  start: { keywords: ["START"], reply: "You are subscribed again. Reply STOP to unsubscribe." },
  help: { keywords: ["HELP"], reply: "Reply STOP to unsubscribe, or START to subscribe again." },
};

const parse = (row: Row<"messaging_profiles">): Profile => ({
  ...row,
  rules: JSON.parse(row.rules),
});

export async function loadProfiles(reader: Reader, ids: readonly (number | null)[]) {
  const wanted = ids.filter((id) => id !== null);
  const rows = await reader.rowsBy("messaging_profiles", "id", wanted);
  return new Map<number | null, Profile>(rows.map((row) => [row.id, parse(row)]));
}

export async function listProfiles(
  reader: Reader,
  accountId: number,
  name: string,
  paging: Paging,
) {
  const pattern = `%${name.replace(/[\\%_]/g, "\\$&")}%`;
  const matches = query
    .selectFrom("messaging_profiles")
    .selectAll()
    .where("account_id", "=", accountId)
    .where(sql<boolean>`lower(name) like lower(${pattern}) escape '\\'`)
    .orderBy("id");
  const { rows, total } = await readPage(reader, matches, paging);
  return { profiles: rows.map(parse), total };
}

/** Adds the profile, or changes it if it has an id. Gives nothing if another has its name. */
export async function saveProfile(
  tx: Transaction,
  { id, account_id, name, rules }: Omit<Profile, "id"> & { readonly id?: number },
): Promise<Profile | undefined> {
  const namesake = await tx.first(
    query
      .selectFrom("messaging_profiles")
      .select("id")
      .where("account_id", "=", account_id)
      .where("name", "=", name),
  );
  if (namesake && namesake.id !== id) return undefined;
  const row = { account_id, name, rules: JSON.stringify(rules) };
  const saved = await tx.first(
    id === undefined
      ? query.insertInto("messaging_profiles").values(row).returningAll()
      : query.updateTable("messaging_profiles").set(row).where("id", "=", id).returningAll(),
  );
  return saved && parse(saved);
}

/** False while numbers are in it: they would lose its limits on countries. */
export async function removeProfile(
  tx: Transaction,
  { id, account_id }: Profile,
): Promise<boolean> {
  const senders = await tx.rowsBy("senders", "account_id", [account_id]);
  if (senders.some((sender) => sender.profile_id === id)) return false;
  const [endpoint] = await tx.rowsBy("webhook_endpoints", "profile_id", [id]);
  if (endpoint) await removeEndpoint(tx, endpoint.id);
  await tx.all(query.deleteFrom("messaging_profiles").where("id", "=", id));
  return true;
}
