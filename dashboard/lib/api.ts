// The admin API, typed from the server's own actions.
import type { ActionName, InputOf, OutputOf, ReadName } from "../../src/admin/actions.ts";
import { Store } from "./store.ts";

export type { InputOf, OutputOf, ReadName };

const TIMEOUT_MS = 60_000;

/** Counts writes, so that what is on screen is read again after each. */
export const writes = new Store(0);
/** Counts the answers that said the session is over. */
export const rejections = new Store(0);

export async function request<Body>(method: string, path: string, body?: object): Promise<Body> {
  const response = await fetch(`admin/${path}`, {
    method,
    headers: { "x-sendonce-dashboard": "1", ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer) return answer;
  if (response?.status === 401 && path !== "session") rejections.set(rejections.value + 1);
  const doubt =
    method === "POST" && path !== "session" ? " The change may or may not have been made." : "";
  const silence = response
    ? `The server answered ${response.status}.`
    : "The server did not answer.";
  throw new Error(answer?.message ?? silence + doubt);
}

/** A field that is empty is left out. */
export const given = <Fields extends object>(fields: Fields) =>
  Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined && value !== ""),
  );

const pathOf = (name: ActionName, query: object = {}) =>
  `${name.replace(" ", "/")}?${new URLSearchParams(given(query))}`;

export const read = <Name extends ReadName>(name: Name, input: InputOf<Name>) =>
  request<OutputOf<Name>>("GET", pathOf(name, input));

export const write = <Name extends Exclude<ActionName, ReadName>>(
  name: Name,
  input: InputOf<Name>,
) =>
  request<OutputOf<Name>>("POST", name.replace(" ", "/"), given(input)).finally(() =>
    writes.set(writes.value + 1),
  );

export const csvLink = <Name extends "message list" | "account statement">(
  name: Name,
  input: InputOf<Name>,
) => `admin/${pathOf(name, { ...input, format: "csv" })}`;

/** `crypto.randomUUID` is missing on a page that came over plain HTTP. */
export const newKey = (prefix: string) =>
  `${prefix}-${crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36)}`;
