import assert from "node:assert";
import { randomInt, randomUUID } from "node:crypto";
import { withGateway } from "./gateway.ts";
import { timeRepeatedly } from "./timing.ts";

const BATCH_SIZE = 100;
const PAGE_SIZE = 50;
const FILLERS = 4;

/** Times pages from random places, one at a time, once `depth` updates have been pushed. */
export const listing = (options) =>
  withGateway({ ...options, holds: true }, async ({ client, credential }) => {
    const headers = { authorization: `Bearer ${credential.secretAccessKey}` };
    const cursors = [];
    let batchesLeft = options.depth / BATCH_SIZE;
    async function fill() {
      while (batchesLeft-- > 0) {
        const items = Array.from({ length: BATCH_SIZE }, () => ({
          ...options.traffic.body,
          recipient_email: `user${randomInt(options.depth)}@example.org`,
        }));
        const { body } = await client.post(
          "/api/v1/messages/batch",
          { items },
          { headers, key: randomUUID() },
        );
        cursors.push(Buffer.from(body.items.at(-1).result.id).toString("base64url"));
      }
    }
    await Promise.all(Array.from({ length: FILLERS }, fill));

    const readPage = async () => {
      const cursor = cursors[randomInt(cursors.length)];
      const { body } = await client.get(`/api/v1/messages?cursor=${cursor}`, { headers });
      assert.equal(body.items.length, PAGE_SIZE);
    };
    await timeRepeatedly(2, readPage);
    return timeRepeatedly(options.seconds, readPage);
  });
