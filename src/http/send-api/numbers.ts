import type { FastifyInstance } from "fastify";
import Type, { type Static } from "typebox";
import { loadProfiles } from "../../accounts/profiles.ts";
import { SANDBOX } from "../../accounts/routes.ts";
import { listSenders, type Sender } from "../../accounts/senders.ts";
import type { Database } from "../../db/database.ts";
import type { Reader } from "../../db/reader.ts";
import { bareWord } from "../../recipients/keywords.ts";
import { invalid, notFound } from "../api-error.ts";
import { type ById, jsonObject, pathNumber, queryText } from "../schemas.ts";
import { optionalId, PAGING, parsePaging } from "./fields.ts";

export const SearchQuery = Type.Object({ ...PAGING, search: queryText() });
const NumberBody = jsonObject({ messagingProfileId: optionalId() });

/** An account's numbers are its SMS senders. The operator adds them; the account sorts them. */
export function numberRoutes(app: FastifyInstance, db: Database): void {
  app.get<{ Querystring: Static<typeof SearchQuery> }>(
    "/phone-numbers",
    { schema: { querystring: SearchQuery } },
    async ({ caller, query }) => {
      const { page, limit } = parsePaging(query);
      const search = bareWord(query.search ?? "");
      const matches = (await listSenders(db, caller.accountId)).filter(
        ({ channel, address }) => channel === "sms" && bareWord(address).includes(search),
      );
      const numbers = matches.slice((page - 1) * limit, page * limit).map(viewOf);
      return { numbers, total: matches.length, page, limit };
    },
  );

  app.get<ById>("/phone-numbers/:id", async ({ caller, params }) =>
    viewOf(await find(db, caller.accountId, params.id)),
  );

  app.patch<ById & { Body: Static<typeof NumberBody> }>(
    "/phone-numbers/:id",
    { schema: { body: NumberBody } },
    ({ caller: { accountId }, params, body: { messagingProfileId: profile_id } }) => {
      if (profile_id === undefined)
        throw invalid("messagingProfileId", "is required, or null for no profile");
      return db.transaction([accountId], async (tx) => {
        const number = await find(tx, accountId, params.id);
        const profile = (await loadProfiles(tx, [profile_id])).get(profile_id);
        if (profile_id !== null && profile?.account_id !== accountId) {
          throw invalid("messagingProfileId", "must be one of this account's profiles");
        }
        tx.update("senders", { id: number.id, profile_id });
        return viewOf({ ...number, profile_id });
      });
    },
  );
}

async function find(reader: Reader, accountId: number, id: string): Promise<Sender> {
  const [sender] = await reader.rowsBy("senders", "id", [pathNumber(id)]);
  if (sender?.account_id === accountId && sender.channel === "sms") return sender;
  throw notFound("This account has no number with that id.");
}

function viewOf({ id, address, profile_id, route }: Sender) {
  return {
    id,
    phoneNumber: address,
    messagingProfileId: profile_id,
    status: "ACTIVE",
    sandbox: route === SANDBOX,
  };
}
