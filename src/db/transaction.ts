import type { Compilable } from "kysely";
import type { Clock } from "../support/clock.ts";
import { indexBy } from "../support/collections.ts";
import type { AnyRow, Statement, Writer } from "./engine.ts";
import { findGap, type GapCause } from "./gap.ts";
import { PendingWrites } from "./pending-writes.ts";
import { query } from "./query.ts";
import { Reader } from "./reader.ts";
import type { Sums } from "./sums.ts";
import type { Account, MutableTable, NewRow, Row, RowChange, TableName } from "./tables.ts";
import type { Topic } from "./topics.ts";

interface RoundTrip {
  readonly statements: Statement[];
  readonly results: Promise<AnyRow[][]>;
}

/**
 * One write transaction. Writes are buffered and travel with the next read or with COMMIT, and
 * reads asked for together travel together, so a group of any size costs a few round trips.
 */
export class Transaction extends Reader {
  /** For the listeners, once it has committed. */
  readonly announcements = new Map<Topic<unknown>, unknown[]>();
  /** The credential whose request is being decided, if any is. */
  credentialId: string | null = null;
  /** Set by one that erases what a person said or was sent. */
  erases = false;
  readonly #writer: Writer;
  readonly #writes = new PendingWrites();
  #accounts = new Map<number, Account>();
  /** The accounts with changes that are not yet written, each with what it was before them. */
  readonly #storedAccounts = new Map<AnyRow, AnyRow>();
  #nowMs = Number.NaN;
  #gap: GapCause | undefined;
  #nextTrip: RoundTrip | undefined;
  #lastTrip: Promise<unknown> = Promise.resolve();

  constructor(db: Reader, writer: Writer) {
    super(db);
    this.#writer = writer;
  }

  /** Locks the accounts in a statement of its own, so that every later read sees their latest. */
  async begin(accountIds: readonly number[], clock: Clock): Promise<void> {
    const [, accounts, gap, [time]] = await Promise.all([
      this.run(this.dialect.begin),
      accountIds.length > 0 ? this.run(this.dialect.lockAccounts(accountIds)) : [],
      accountIds.length > 0 ? findGap(this) : undefined,
      this.run(this.dialect.clock),
    ]);
    this.#gap = gap;
    this.#accounts = indexBy(accounts as Account[], (account) => account.id);
    this.#nowMs = Number(time?.now_ms) + clock.offsetMs;
  }

  /** The database's time when the locks were granted. */
  get nowMs(): number {
    return this.#nowMs;
  }

  /** Set if the database may have forgotten sends. Known only where accounts are locked. */
  get gap(): GapCause | undefined {
    return this.#gap;
  }

  /** A locked account, with this transaction's changes. */
  account(id: number): Readonly<Account> {
    const account = this.#accounts.get(id);
    if (!account) throw new Error(`Account ${id} is not locked by this transaction`);
    return account;
  }

  /** Gives nothing when the name is taken. No other writer can see the account until COMMIT. */
  async createAccount(
    row: NewRow<"accounts">,
    plan_terms: string,
  ): Promise<Readonly<Account> | undefined> {
    const created = await this.first(
      query
        .insertInto("accounts")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doNothing())
        .returningAll(),
    );
    const account = created && { ...created, plan_terms };
    if (account) this.#accounts.set(account.id, account);
    return account;
  }

  updateAccount(change: RowChange<"accounts">): void {
    const account = this.account(change.id);
    if (!this.#storedAccounts.has(account)) this.#storedAccounts.set(account, { ...account });
    Object.assign(account, change);
  }

  changePlan(id: number, plan: string, plan_terms: string): void {
    Object.assign(this.account(id), { plan_terms });
    this.updateAccount({ id, plan });
  }

  get sums(): Sums {
    return this.#writes.sums;
  }

  insert<Table extends TableName>(table: Table, row: NewRow<Table>): void {
    this.#writes.insert(table, row);
  }

  update<Table extends Exclude<MutableTable, "accounts">>(
    table: Table,
    change: RowChange<Table>,
  ): void {
    this.#writes.update(table, change);
  }

  /** A write that nothing waits for. Should it fail, so does the transaction. */
  execute(built: Compilable): void {
    this.all(built).catch(() => {});
  }

  deleteBy<Table extends TableName, Column extends keyof Row<Table> & string>(
    table: Table,
    column: Column,
    values: readonly Row<Table>[Column][],
  ): void {
    if (values.length > 0) this.run(this.dialect.deleteMany(table, column, values)).catch(() => {});
  }

  announce<News>(topic: Topic<News>, news: News): void {
    this.announcements.getOrInsert(topic, []).push(news);
  }

  override async run(statement: Statement): Promise<AnyRow[]> {
    this.#nextTrip ??= this.#scheduleTrip();
    const { statements, results } = this.#nextTrip;
    const position = statements.push(...this.#drain(), statement) - 1;
    return (await results)[position] ?? [];
  }

  /** Sends what is buffered, for a transaction too large to hold in memory. */
  async flush(): Promise<void> {
    await this.run(this.dialect.clock);
  }

  /** Waits for other nodes to finish with what no account's lock covers, such as the schema. */
  async lockShared(): Promise<void> {
    for (const statement of this.dialect.lockShared) await this.run(statement);
  }

  async commit(): Promise<void> {
    await this.#lastTrip;
    await this.#writer.commit(this.#drain());
    if (this.erases) await this.#writer.emptyLog?.();
  }

  async abandon(): Promise<void> {
    await this.#lastTrip.catch(() => {});
    await this.#writer.abandon();
  }

  // Every message changes its account's totals, so those are compared once rather than merged each time.
  #drain(): Statement[] {
    for (const [account, stored] of this.#storedAccounts) {
      const changed = Object.entries(account).filter(
        ([column, value]) => value !== stored[column] && column !== "plan_terms",
      );
      if (changed.length > 0)
        this.#writes.update("accounts", { id: account.id, ...Object.fromEntries(changed) });
    }
    this.#storedAccounts.clear();
    return this.#writes.drain(this.dialect);
  }

  // Chained, so that nothing follows a failure: the database may have rolled back already, and
  // a later statement would then commit by itself.
  #scheduleTrip(): RoundTrip {
    const statements: Statement[] = [];
    const results = this.#lastTrip.then(() => {
      this.#nextTrip = undefined;
      return this.#writer.run(statements);
    });
    this.#lastTrip = results;
    return { statements, results };
  }
}
