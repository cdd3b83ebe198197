import { InputError } from "../support/input-error.ts";

export const PERMISSIONS = [
  "messages.send",
  "messages.read",
  "email.send",
  "twofa.create",
  "twofa.check",
  "twofa.read",
  "twofa_templates.read",
  "twofa_templates.write",
  "numbers.read",
  "numbers.write",
  "messaging_profiles.read",
  "messaging_profiles.write",
  "webhooks.read",
  "webhooks.write",
  "quotas.read",
  "recipients.read",
  "recipients.write",
  "recipients.erase",
  "keys.read",
  "keys.write",
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** Null is every permission, those of later releases too. A list never grows by itself. */
export type Grant = readonly Permission[] | null;

export const grantOf = ({ permissions }: { readonly permissions: string | null }): Grant =>
  JSON.parse(permissions ?? "null");

export const allows = (grant: Grant, permission: Permission): boolean =>
  grant === null || grant.includes(permission);

export const covers = (grant: Grant, other: Grant): boolean =>
  grant === null || (other?.every((permission) => grant.includes(permission)) ?? false);

export function parseGrant(names: readonly string[]): Grant {
  const unknown = names.find((name) => !PERMISSIONS.includes(name as Permission));
  if (unknown === undefined) return PERMISSIONS.filter((permission) => names.includes(permission));
  throw new InputError(`"${unknown}" is not a permission. These are: ${PERMISSIONS.join(", ")}.`);
}
