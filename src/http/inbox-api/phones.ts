import type { FastifyInstance, FastifyRequest } from "fastify";
import Type, { type Static } from "typebox";
import type { Database } from "../../db/database.ts";
import { changePhone, type SmsStanding, smsStandingOf } from "../../inbox/consent.ts";
import type { Contact } from "../../recipients/opt-outs.ts";
import { maskPhone } from "../../recipients/phone.ts";
import { timeOrNull } from "../../support/time.ts";
import { ApiError } from "../api-error.ts";
import { jsonObject } from "../schemas.ts";
import { IN_PATH, parsePerson, parsePhone } from "./fields.ts";

const PhoneBody = jsonObject({ phone: Type.String({ description: "a string" }) });

interface ByEmail {
  Params: { email: string };
}

export function phoneRoutes(app: FastifyInstance, db: Database): void {
  const personIn = ({ caller, params }: FastifyRequest<ByEmail>) =>
    parsePerson(db, caller.accountId, IN_PATH, params.email);

  async function change(person: Contact, phone: string | null) {
    const standing = await changePhone(db, person, phone);
    if (standing) return viewOf(person, standing);
    throw new ApiError(
      409,
      "sms.phone_already_in_use",
      "Another of this account's recipients has that number.",
    );
  }

  app.get<ByEmail>("/recipients/:email/sms", async (request) => {
    const person = personIn(request);
    return viewOf(person, await smsStandingOf(db, person));
  });

  app.put<ByEmail & { Body: Static<typeof PhoneBody> }>(
    "/recipients/:email/phone",
    { schema: { body: PhoneBody } },
    (request) => change(personIn(request), parsePhone("phone", request.body.phone)),
  );

  app.delete<ByEmail>("/recipients/:email/phone", (request) => change(personIn(request), null));
}

function viewOf(person: Contact, { entry, status, statusAtMs }: SmsStanding) {
  return {
    recipient_email: person.address,
    phone: entry?.phone ? maskPhone(entry.phone) : null,
    sms_status: status,
    sms_status_at: timeOrNull(statusAtMs),
    sms_consent_at: timeOrNull(entry?.sms_consent_at_ms),
    sms_consent_source: entry?.sms_consent_source ?? null,
  };
}
