import type { Compilable } from "kysely";
import type { Clock } from "../support/clock.ts";
import { indexBy } from "../support/collections.ts";
import type { AnyRow, Statement, Writer } from "./engine.ts";
import { PendingWrites } from "./pending-writes.ts";
import { query } from "./query.ts";
import { Reader } from "./reader.ts";
import type { MutableTable, NewRow, Row, RowChange, TableName } from "./tables.ts";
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
  readonly #writer: Writer;
  readonly #writes = new PendingWrites();
  #accounts = new Map<number, Row<"accounts">>();
  #nowMs = Number.NaN;
  #nextTrip: RoundTrip | undefined;
  #lastTrip: Promise<unknown> = Promise.resolve();

  constructor(db: Reader, writer: Writer) {
    super(db);
    this.#writer = writer;
  }

  /** Locks the accounts in a statement of its own, so that every later read sees their latest. */
  async begin(accountIds: readonly number[], clock: Clock): Promise<void> {
    const [, accounts, [time]] = await Promise.all([
      this.run(this.dialect.begin),
      accountIds.length > 0 ? this.run(this.dialect.lockAccounts(accountIds)) : [],
      this.run(this.dialect.clock),
    ]);
    this.#accounts = indexBy(accounts as Row<"accounts">[], (account) => account.id);
    this.#nowMs = Number(time?.now_ms) + clock.offsetMs;
  }

  /** The database's time when the locks were granted. */
  get nowMs(): number {
    return this.#nowMs;
  }

  /** A locked account, with this transaction's changes. */
  account(id: number): Readonly<Row<"accounts">> {
    const account = this.#accounts.get(id);
    if (!account) throw new Error(`Account ${id} is not locked by this transaction`);
    return account;
  }

  /** Gives nothing when the name is taken. No other writer can see the account until COMMIT. */
  async createAccount(row: NewRow<"accounts">): Promise<Readonly<Row<"accounts">> | undefined> {
    const account = await this.first(
      query
        .insertInto("accounts")
        .values(row)
        .onConflict((conflict) => conflict.column("name").doNothing())
        .returningAll(),
    );
    if (account) this.#accounts.set(account.id, account);
    return account;
  }

  updateAccount(change: RowChange<"accounts">): void {
    Object.assign(this.account(change.id), change);
    this.#writes.update("accounts", change);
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

  announce<News>(topic: Topic<News>, news: News): void {
    const earlier = this.announcements.get(topic);
    if (earlier) earlier.push(news);
    else this.announcements.set(topic, [news]);
  }

  override async run(statement: Statement): Promise<AnyRow[]> {
    this.#nextTrip ??= this.#scheduleTrip();
    const { statements, results } = this.#nextTrip;
    const position = statements.push(...this.#writes.drain(this.dialect), statement) - 1;
    return (await results)[position] ?? [];
  }

  async commit(): Promise<void> {
    await this.#lastTrip;
    await this.#writer.commit(this.#writes.drain(this.dialect));
  }

  async abandon(): Promise<void> {
    await this.#lastTrip.catch(() => {});
    await this.#writer.abandon();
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
