import type { RouteTable } from "../route-table.ts";
import * as answers from "./answers.ts";
import { UpdatesQuery } from "./look-ups.ts";
import { PushBatchBody, PushBody } from "./push-body.ts";

export const INBOX_API_ROUTES: RouteTable = {
  "POST /messages": {
    id: "push",
    permission: "messages.send",
    summary: "Push an update, and nudge its recipient",
    key: "required",
    body: PushBody,
    answer: [201, answers.PushResult],
  },
  "POST /messages/batch": {
    id: "pushBatch",
    permission: "messages.send",
    summary: "Push up to 100 updates in one commit",
    key: "required",
    body: PushBatchBody,
    answer: [200, answers.PushResults],
  },
  "GET /messages": {
    id: "listUpdates",
    permission: "messages.read",
    summary: "List updates, newest first",
    query: UpdatesQuery,
    answer: [200, answers.UpdatePage],
  },
  "GET /messages/:id": {
    id: "getUpdate",
    permission: "messages.read",
    summary: "Look an update up, with its delivery",
    answer: [200, answers.Update],
  },
  "POST /messages/:id/retract": {
    id: "retract",
    permission: "messages.send",
    summary: "Withdraw an update, and stop its nudges",
    key: "required",
    answer: [200, answers.Retraction],
  },
  "POST /messages/:id/sms": {
    id: "resendSms",
    permission: "messages.send",
    summary: "Send an update's SMS nudge now",
    key: "required",
    answer: [200, answers.SmsResult],
  },
  "POST /messages/:id/whatsapp": {
    id: "resendWhatsApp",
    permission: "messages.send",
    summary: "Send an update's WhatsApp nudge now",
    key: "required",
    answer: [200, answers.WhatsAppResult],
  },
  "GET /credits": {
    id: "getCredits",
    permission: "quotas.read",
    summary: "Show the balance in credits",
    answer: [200, answers.Credits],
  },
  "GET /recipients/:email/sms": {
    id: "getSmsConsent",
    permission: "recipients.read",
    summary: "Show a recipient's number and consent",
    answer: [200, answers.SmsConsent],
  },
  "PUT /recipients/:email/phone": {
    id: "setPhone",
    permission: "recipients.write",
    summary: "Store a recipient's number",
    answer: [200, answers.SmsConsent],
  },
  "DELETE /recipients/:email/phone": {
    id: "removePhone",
    permission: "recipients.write",
    summary: "Remove a recipient's number",
    answer: [200, answers.SmsConsent],
  },
  "POST /recipients/:email/erase": {
    id: "eraseRecipient",
    permission: "recipients.erase",
    summary: "Erase a recipient",
    key: "optional",
    answer: [200, answers.Erasure],
  },
  "POST /recipients/:email/whatsapp/erase": {
    id: "eraseWhatsApp",
    permission: "recipients.erase",
    summary: "Erase a recipient's WhatsApp replies, and end that channel",
    key: "required",
    answer: [200, answers.WhatsAppErasure],
  },
  "GET /keys": {
    id: "listApiKeys",
    permission: "keys.read",
    summary: "List credentials",
    answer: [200, answers.ApiKeyList],
  },
  "POST /keys": {
    id: "createApiKey",
    permission: "keys.write",
    summary: "Mint a credential",
    answer: [201, answers.NewApiKey],
  },
  "DELETE /keys/:id": {
    id: "revokeApiKey",
    permission: "keys.write",
    summary: "Revoke a credential, and those that it minted",
    answer: [204],
  },
  "GET /webhook-endpoints": {
    id: "listEndpoints",
    permission: "webhooks.read",
    summary: "List webhook endpoints",
    answer: [200, answers.EndpointList],
  },
  "POST /webhook-endpoints": {
    id: "createEndpoint",
    permission: "webhooks.write",
    summary: "Create a webhook endpoint",
    answer: [201, answers.Endpoint],
  },
  "POST /webhook-endpoints/:id/test": {
    id: "testEndpoint",
    permission: "webhooks.write",
    summary: "Send an endpoint one ping",
    answer: [200, answers.EndpointTest],
  },
  "DELETE /webhook-endpoints/:id": {
    id: "deleteEndpoint",
    permission: "webhooks.write",
    summary: "Delete a webhook endpoint",
    answer: [204],
  },
};
