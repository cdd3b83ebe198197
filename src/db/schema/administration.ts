import { randomBytes } from "node:crypto";
import type { Migration } from "../engine.ts";

export const administration: Migration = ({ lineage, types: { integer, text, ...options } }) => [
  `create table sendonce_migrations (version ${integer} primary key) ${options.tableOptions}`,

  `create table secrets (name ${text} primary key, value ${text} not null) ${options.tableOptions}`,
  `insert into secrets values ('hashing_key', '${randomBytes(18).toString("base64url")}')`,

  `create table marks (name ${text} primary key, value ${text} not null) ${options.tableOptions}`,
  ...Object.entries(lineage ?? {}).map(
    ([mark, value]) => `insert into marks select '${mark}', ${value}`,
  ),

  `create table admin_tokens (
    id ${text} primary key,
    name ${text} not null,
    read_only ${integer} not null,
    secret_hash ${text} not null unique,
    created_at_ms ${integer} not null,
    expires_at_ms ${integer}
  ) ${options.tableOptions}`,

  `create table admin_sessions (
    id ${text} primary key,
    token_id ${text} not null,
    expires_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table admin_log (
    id ${text} primary key,
    actor ${text} not null,
    action ${text} not null,
    input ${text} not null,
    outcome ${text} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,
];
