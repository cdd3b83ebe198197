import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import { CODE_PLACEHOLDER, type Content, emailTo } from "../messages/content.ts";
import type { Verification } from "./verification.ts";

export type CodeTemplate = Row<"verify_templates">;

const DEFAULT_WORDING: Pick<CodeTemplate, "subject" | "body" | "body_type"> = {
  subject: "Your verification code",
  body: `Your verification code is ${CODE_PLACEHOLDER}.`,
  body_type: "text",
};

export function listTemplates(reader: Reader, accountId: number): Promise<CodeTemplate[]> {
  return reader.all(
    query
      .selectFrom("verify_templates")
      .selectAll()
      .where("account_id", "=", accountId)
      .orderBy("id"),
  );
}

/** The message, with the placeholder where the code will go. */
export function wordCode(
  type: Verification["channel"],
  from: string,
  to: string,
  { subject, body, body_type } = DEFAULT_WORDING,
): Content {
  if (type !== "email") return { type, from, to, body, tags: [], extras: {} };
  const html = body_type === "html" ? body : undefined;
  const email = { ...emailTo(to, subject ?? ""), html };
  return { type, from, to, body: html ? "" : body, tags: [], extras: { email } };
}
