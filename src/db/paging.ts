import type { SelectQueryBuilder } from "kysely";
import type { Reader } from "./reader.ts";
import type { Tables } from "./tables.ts";

export interface Paging {
  /** From 1. */
  readonly page: number;
  readonly limit: number;
}

/** One page of an ordered query, and how many rows there are in all. */
export async function readPage<Table extends keyof Tables, Result>(
  reader: Reader,
  ordered: SelectQueryBuilder<Tables, Table, Result>,
  { page, limit }: Paging,
): Promise<{ rows: Result[]; total: number }> {
  const count = ordered
    .clearSelect()
    .clearOrderBy()
    .select((row) => row.fn.countAll<number>().as("total"));
  const [rows, counted] = await Promise.all([
    reader.all(ordered.limit(limit).offset((page - 1) * limit)),
    reader.first(count),
  ]);
  return { rows, total: counted?.total ?? 0 };
}
