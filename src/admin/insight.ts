// What the dashboard asks about traffic. None of it has a command.
import { findAccount, listAccounts } from "../accounts/accounts.ts";
import type { Reader } from "../db/reader.ts";
import type { MessageStatus, MessageType } from "../db/tables.ts";
import type { Range } from "../insight/figures.ts";
import { type AccountNames, contentOf, summaryOf } from "../insight/message-view.ts";
import { findMistakes } from "../insight/mistakes.ts";
import { overviewOf } from "../insight/overview.ts";
import { type SearchField, searchMessages } from "../insight/search.ts";
import { timelineOf } from "../insight/timeline.ts";
import { explain } from "../messages/explanations.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import { InputError, NotFoundError } from "../support/input-error.ts";
import { DATE_OR_TIME_FORM, isoTime, parseDateOrTime, timeOrNull } from "../support/time.ts";
import type { Admin, OfAccount } from "./admin.ts";

const PAGE_SIZE = 50;

interface Scope extends Partial<OfAccount> {
  readonly range?: Range;
}

export interface MessageQuery extends Partial<OfAccount> {
  readonly q?: string;
  readonly by?: SearchField;
  readonly status?: MessageStatus;
  readonly type?: MessageType;
  readonly since?: string;
  readonly until?: string;
  readonly before?: string;
}

/** The one that is named, or all. */
export async function accountNames(reader: Reader, name?: string): Promise<AccountNames> {
  const accounts =
    name === undefined ? await listAccounts(reader) : [await findAccount(reader, name)];
  return new Map(accounts.map(({ id, name }) => [id, name]));
}

export function timeOf(name: string, typed: string | undefined): number | undefined {
  const timeMs = typed === undefined ? undefined : parseDateOrTime(typed.trim());
  if (typed !== undefined && timeMs === undefined)
    throw new InputError(`${name} must be ${DATE_OR_TIME_FORM}.`);
  return timeMs;
}

export async function overview({ db }: Admin, { account, range = "24h" }: Scope) {
  return overviewOf(
    db,
    range,
    account === undefined ? undefined : (await findAccount(db, account)).id,
  );
}

export async function mistakes({ db }: Admin, { account, range = "24h" }: Scope) {
  return findMistakes(db, range, await accountNames(db, account));
}

export async function findMessages({ db }: Admin, input: MessageQuery, limit: number) {
  const { q = "", by, status, type, before: beforeId } = input;
  const filter = {
    status,
    type,
    beforeId,
    sinceMs: timeOf("since", input.since),
    untilMs: timeOf("until", input.until),
  };
  const accounts = await accountNames(db, input.account);
  const text = q.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, "");
  return {
    accounts,
    ...(await searchMessages(db, { accountIds: [...accounts.keys()], text, by, filter, limit })),
  };
}

export async function listMessages(admin: Admin, input: MessageQuery) {
  const { accounts, messages, next, refusals } = await findMessages(admin, input, PAGE_SIZE);
  return {
    messages: messages.map((message) => summaryOf(message, accounts)),
    next,
    refusals: refusals.map(({ accountId, ...refusal }) => ({
      account: accounts.get(accountId),
      ...refusal,
    })),
  };
}

export async function showMessage({ db }: Admin, { id }: { id: string }) {
  const tracked = (await TrackedMessage.load(db, [id])).get(id);
  if (!tracked) throw new NotFoundError("No message has that id. Retention may have removed it.");
  const { message, extras, recipients } = tracked;
  const [account] = await db.rowsBy("accounts", "id", [message.account_id], ["paused_at_ms"]);
  const [accounts, timeline] = await Promise.all([accountNames(db), timelineOf(db, tracked)]);
  return {
    ...summaryOf(message, accounts),
    ...contentOf(message),
    explanation: explain(message.error_code) ?? null,
    recipients: recipients.map(({ address, status, code }) => ({
      address,
      status,
      errorCode: code,
    })),
    units: message.units,
    tags: message.tags === null ? [] : tagsOf(JSON.parse(message.tags)),
    updateId: message.update_id,
    cause: extras.nudge?.cause ?? null,
    nextTryAt: timeOrNull(message.status === "queued" ? message.due_at_ms : null),
    accountPaused: Boolean(account?.paused_at_ms),
    asOf: isoTime(message.updated_at_ms),
    timeline,
  };
}

const tagsOf = (tags: string[] | Record<string, string>): string[] =>
  Array.isArray(tags) ? tags : Object.entries(tags).map((pair) => pair.join(":"));
