// An outbox on pg-boss. The text is queued in the order's own transaction, so there is a text
// exactly when there is an order, and its key makes the job safe to run again.
import pg from "pg";
import { PgBoss } from "pg-boss";
import { keyFor, SendClient, SendonceError, type SendRequest } from "sendonce-client";

interface Text {
  readonly idempotencyKey: string;
  readonly message: SendRequest;
}

const connectionString = process.env.DATABASE_URL;
const sendonce = new SendClient({
  url: process.env.SENDONCE_URL,
  accessKeyId: process.env.SENDONCE_ACCESS_KEY_ID,
  secretAccessKey: process.env.SENDONCE_SECRET_ACCESS_KEY,
  retries: 0, // pg-boss does the retrying.
});
const boss = await new PgBoss({ connectionString }).on("error", console.error).start();
await boss.createQueue("texts", { retryLimit: 12, retryDelay: 1, retryBackoff: true });

const db = new pg.Client({ connectionString });
await db.connect();
await db.query("create table if not exists orders (id uuid primary key, phone text not null)");

const order = { id: crypto.randomUUID(), phone: process.argv[2] ?? "+15557654321" };
const text: Text = {
  idempotencyKey: keyFor(`order-${order.id}-placed`, order.phone),
  message: { from: "+15551234567", to: order.phone, body: "Thank you for your order." },
};
await db.query("begin");
await db.query("insert into orders values ($1, $2)", [order.id, order.phone]);
await boss.send("texts", text, { db: { executeSql: (sql, values) => db.query(sql, values) } });
await db.query("commit");

const finished = Promise.withResolvers<string>();
await boss.work<Text>("texts", { pollingIntervalSeconds: 0.5 }, async (jobs) => {
  for (const {
    data: { message, idempotencyKey },
  } of jobs) {
    try {
      const { messageId, replayed } = await sendonce.send(message, { idempotencyKey });
      finished.resolve(`Accepted as ${messageId}${replayed ? ", by an earlier try" : ""}.`);
    } catch (error) {
      // Throwing makes pg-boss run the job again, which mends only some failures.
      if (!(error instanceof SendonceError) || error.remedy === "retry") throw error;
      finished.resolve(`Gave up: ${error.code}: ${error.message}`);
    }
  }
});

console.log(await finished.promise);
await Promise.all([boss.stop(), db.end()]);
