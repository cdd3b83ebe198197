import type * as Api from "./generated/inbox-api.ts";
import { INBOX_API } from "./outcomes.ts";
import {
  type CallOptions,
  type ConnectionOptions,
  type Keyed,
  type KeyedOptions,
  path,
  required,
  Transport,
} from "./transport.ts";

export interface InboxClientOptions extends ConnectionOptions {
  readonly secretAccessKey: string | undefined;
}

export class InboxClient {
  readonly #transport: Transport;

  constructor(options: InboxClientOptions) {
    const authorization = `Bearer ${required("secretAccessKey", options.secretAccessKey)}`;
    this.#transport = new Transport(INBOX_API, { authorization }, options);
  }

  /** A nudge that is skipped does not throw. Read each channel's `skipped_reason`. */
  push(update: Api.PushRequest, options?: KeyedOptions): Promise<Keyed<Api.PushResult>> {
    return this.#transport.keyed("/messages", update, "nudged", options);
  }

  /** An item that is invalid does not throw. Read each of `items`. */
  pushBatch(batch: Api.PushBatchRequest, options?: KeyedOptions): Promise<Keyed<Api.PushResults>> {
    return this.#transport.keyed("/messages/batch", batch, "succeeded", options);
  }

  getUpdate(id: string, options?: CallOptions): Promise<Api.Update> {
    return this.#transport.get(path`/messages/${id}`, {}, options);
  }

  /** Newest first, a page at a time as they are needed. */
  async *listUpdates(
    filter: Api.ListUpdatesFilter = {},
    options?: CallOptions,
  ): AsyncGenerator<Api.Update> {
    let { cursor } = filter;
    do {
      const query = { ...filter, cursor, limit: 100 };
      const page = await this.#transport.get<Api.UpdatePage>("/messages", query, options);
      yield* page.items;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }

  retract(id: string, options?: KeyedOptions): Promise<Keyed<Api.Retraction>> {
    return this.#transport.keyed(path`/messages/${id}/retract`, undefined, "retracted", options);
  }

  resendSms(id: string, options?: KeyedOptions): Promise<Keyed<Api.SmsResult>> {
    return this.#transport.keyed(path`/messages/${id}/sms`, undefined, "queued", options);
  }

  resendWhatsApp(id: string, options?: KeyedOptions): Promise<Keyed<Api.WhatsAppResult>> {
    return this.#transport.keyed(path`/messages/${id}/whatsapp`, undefined, "queued", options);
  }

  getCredits(options?: CallOptions): Promise<Api.Credits> {
    return this.#transport.get("/credits", {}, options);
  }

  getSmsConsent(email: string, options?: CallOptions): Promise<Api.SmsConsent> {
    return this.#transport.get(path`/recipients/${email}/sms`, {}, options);
  }

  setPhone(
    email: string,
    request: Api.SetPhoneRequest,
    options?: CallOptions,
  ): Promise<Api.SmsConsent> {
    return this.#transport.call("PUT", path`/recipients/${email}/phone`, request, options);
  }

  removePhone(email: string, options?: CallOptions): Promise<Api.SmsConsent> {
    return this.#transport.call("DELETE", path`/recipients/${email}/phone`, undefined, options);
  }

  eraseRecipient(email: string, options?: KeyedOptions): Promise<Keyed<Api.Erasure>> {
    return this.#transport.keyed(
      path`/recipients/${email}/erase`,
      undefined,
      "messages_deleted",
      options,
    );
  }

  eraseWhatsApp(email: string, options?: KeyedOptions): Promise<Keyed<Api.WhatsAppErasure>> {
    return this.#transport.keyed(
      path`/recipients/${email}/whatsapp/erase`,
      undefined,
      "replies_deleted",
      options,
    );
  }

  async *listApiKeys(options?: CallOptions): AsyncGenerator<Api.ApiKey> {
    yield* (await this.#transport.get<Api.ApiKeyList>("/keys", {}, options)).items;
  }

  createApiKey(request: Api.ApiKeyRequest = {}, options?: CallOptions): Promise<Api.NewApiKey> {
    return this.#transport.create("/keys", { ...request }, options);
  }

  revokeApiKey(id: string, options?: CallOptions): Promise<void> {
    return this.#transport.call("DELETE", path`/keys/${id}`, undefined, options);
  }

  async *listEndpoints(options?: CallOptions): AsyncGenerator<Api.Endpoint> {
    yield* (await this.#transport.get<Api.EndpointList>("/webhook-endpoints", {}, options)).items;
  }

  createEndpoint(request: Api.EndpointRequest, options?: CallOptions): Promise<Api.Endpoint> {
    return this.#transport.create("/webhook-endpoints", request, options);
  }

  testEndpoint(id: string, options?: CallOptions): Promise<Api.EndpointTest> {
    return this.#transport.call("POST", path`/webhook-endpoints/${id}/test`, undefined, options);
  }

  deleteEndpoint(id: string, options?: CallOptions): Promise<void> {
    return this.#transport.call("DELETE", path`/webhook-endpoints/${id}`, undefined, options);
  }
}
