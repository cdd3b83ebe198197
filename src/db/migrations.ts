import type { Migration } from "./engine.ts";
import { accounts } from "./schema/accounts.ts";
import { administration } from "./schema/administration.ts";
import { messages } from "./schema/messages.ts";
import { money } from "./schema/money.ts";
import { recipients } from "./schema/recipients.ts";
import { stats } from "./schema/stats.ts";
import { webhooks } from "./schema/webhooks.ts";

// The busy tables have no foreign keys, which would cost a look-up a row. `audit` finds orphans.
const initialSchema: Migration = (dialect) =>
  [administration, accounts, messages, money, recipients, webhooks, stats].flatMap((part) =>
    part(dialect),
  );

/** Append only: a migration that has been released never changes. */
export const MIGRATIONS: readonly Migration[] = [initialSchema];
