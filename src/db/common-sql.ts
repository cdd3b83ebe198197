// What both dialects write in the same way.

export const ACCOUNT_COLUMNS =
  "*, (select terms from plans where plans.name = accounts.plan) as plan_terms";

export function addOnConflict(
  table: string,
  keys: readonly string[],
  columns: readonly string[],
): string {
  const sums = columns.map((column) => `${column} = ${table}.${column} + excluded.${column}`);
  return `on conflict (${keys}) do update set ${sums}`;
}
