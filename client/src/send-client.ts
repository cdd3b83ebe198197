import type * as Api from "./generated/send-api.ts";
import { SEND_API } from "./outcomes.ts";
import {
  type CallOptions,
  type ConnectionOptions,
  type Keyed,
  type KeyedOptions,
  path,
  required,
  Transport,
} from "./transport.ts";

export interface SendClientOptions extends ConnectionOptions {
  readonly accessKeyId: string | undefined;
  readonly secretAccessKey: string | undefined;
}

const PAGE_SIZE = 100;

export class SendClient {
  readonly #transport: Transport;

  constructor(options: SendClientOptions) {
    const credential = {
      "x-access-key-id": required("accessKeyId", options.accessKeyId),
      "x-secret-access-key": required("secretAccessKey", options.secretAccessKey),
    };
    this.#transport = new Transport(SEND_API, credential, options);
  }

  /** Resolves once the message is on the server's disk, which is before it is delivered. */
  send(message: Api.SendRequest, options?: KeyedOptions): Promise<Keyed<Api.Receipt>> {
    return this.#transport.keyed("/messaging/send", message, "messageId", options);
  }

  sendEmail(email: Api.SendEmailRequest, options?: KeyedOptions): Promise<Keyed<Api.Receipt>> {
    return this.#transport.keyed("/email/send", email, "messageId", options);
  }

  /** An item that is refused does not throw. Read each of `results`. */
  sendBatch(batch: Api.SendBatchRequest, options?: KeyedOptions): Promise<Keyed<Api.BatchResults>> {
    const hasItemKeys = batch.messages.some((item) => item?.idempotencyKey);
    return this.#transport.keyed("/messaging/batch", batch, "results", options, hasItemKeys);
  }

  previewBatch(batch: Api.SendBatchRequest, options?: CallOptions): Promise<Api.BatchPreview> {
    return this.#transport.call("POST", "/messaging/batch/preview", batch, options);
  }

  getMessage(id: string, options?: CallOptions): Promise<Api.Message> {
    return this.#transport.get(path`/messaging/sends/${id}`, {}, options);
  }

  /** A `NotFoundError` does not prove that no request with this key is on its way. */
  findMessage(idempotencyKey: string, options?: CallOptions): Promise<Api.Message> {
    return this.#transport.get("/messaging/sends", { idempotencyKey }, options);
  }

  /** Newest first, a page at a time as they are needed. */
  async *listMessages(
    filter: Api.ListMessagesFilter = {},
    options?: CallOptions,
  ): AsyncGenerator<Api.Message> {
    let { before } = filter;
    do {
      const query = { ...filter, before, limit: PAGE_SIZE };
      const { messages } = await this.#transport.get<Api.MessagePage>(
        "/messaging/messages",
        query,
        options,
      );
      yield* messages;
      before = messages[PAGE_SIZE - 1]?.messageId;
    } while (before);
  }

  cancelMessage(id: string, options?: CallOptions): Promise<Api.Message> {
    return this.#transport.call("POST", path`/messaging/sends/${id}/cancel`, undefined, options);
  }

  startVerification(
    request: Api.StartVerificationRequest,
    options?: KeyedOptions,
  ): Promise<Keyed<Api.Verification>> {
    return this.#transport.keyed("/twofa/verifications", request, "verificationId", options);
  }

  /** A retry uses up no further guess. */
  checkCode(
    id: string,
    request: Api.CheckCodeRequest,
    options?: KeyedOptions,
  ): Promise<Keyed<Api.CodeCheck>> {
    return this.#transport.keyed(path`/twofa/verifications/${id}/check`, request, "valid", options);
  }

  getVerification(id: string, options?: CallOptions): Promise<Api.Verification> {
    return this.#transport.get(path`/twofa/verifications/${id}`, {}, options);
  }

  async *listTemplates(options?: CallOptions): AsyncGenerator<Api.Template> {
    yield* (await this.#transport.get<Api.TemplateList>("/twofa/templates", {}, options)).templates;
  }

  getTemplate(id: string, options?: CallOptions): Promise<Api.Template> {
    return this.#transport.get(path`/twofa/templates/${id}`, {}, options);
  }

  createTemplate(request: Api.TemplateRequest, options?: CallOptions): Promise<Api.Template> {
    return this.#transport.create("/twofa/templates", request, options);
  }

  updateTemplate(
    id: string,
    changes: Api.TemplateRequest,
    options?: CallOptions,
  ): Promise<Api.Template> {
    return this.#transport.call("PATCH", path`/twofa/templates/${id}`, changes, options);
  }

  deleteTemplate(id: string, options?: CallOptions): Promise<void> {
    return this.#transport.call("DELETE", path`/twofa/templates/${id}`, undefined, options);
  }

  listNumbers(
    filter: Api.ListNumbersFilter = {},
    options?: CallOptions,
  ): AsyncGenerator<Api.PhoneNumber> {
    return this.#pages("/phone-numbers", "numbers", "id", filter, options);
  }

  getNumber(id: number, options?: CallOptions): Promise<Api.PhoneNumber> {
    return this.#transport.get(path`/phone-numbers/${id}`, {}, options);
  }

  updateNumber(
    id: number,
    changes: Api.NumberRequest,
    options?: CallOptions,
  ): Promise<Api.PhoneNumber> {
    return this.#transport.call("PATCH", path`/phone-numbers/${id}`, changes, options);
  }

  listProfiles(
    filter: Api.ListProfilesFilter = {},
    options?: CallOptions,
  ): AsyncGenerator<Api.Profile> {
    return this.#pages("/messaging-profiles", "profiles", "id", filter, options);
  }

  getProfile(id: number, options?: CallOptions): Promise<Api.Profile> {
    return this.#transport.get(path`/messaging-profiles/${id}`, {}, options);
  }

  createProfile(request: Api.ProfileRequest, options?: CallOptions): Promise<Api.Profile> {
    return this.#transport.create("/messaging-profiles", request, options);
  }

  updateProfile(
    id: number,
    changes: Api.ProfileRequest,
    options?: CallOptions,
  ): Promise<Api.Profile> {
    return this.#transport.call("PATCH", path`/messaging-profiles/${id}`, changes, options);
  }

  deleteProfile(id: number, options?: CallOptions): Promise<void> {
    return this.#transport.call("DELETE", path`/messaging-profiles/${id}`, undefined, options);
  }

  async *listWebhooks(options?: CallOptions): AsyncGenerator<Api.Webhook> {
    yield* (await this.#transport.get<Api.WebhookList>("/webhooks", {}, options)).webhooks;
  }

  createWebhook(request: Api.WebhookRequest, options?: CallOptions): Promise<Api.NewWebhook> {
    return this.#transport.create("/webhooks", request, options);
  }

  deleteWebhook(id: string, options?: CallOptions): Promise<void> {
    return this.#transport.call("DELETE", path`/webhooks/${id}`, undefined, options);
  }

  listDeliveries(
    id: string,
    filter: Api.ListDeliveriesFilter = {},
    options?: CallOptions,
  ): AsyncGenerator<Api.Delivery> {
    return this.#pages(path`/webhooks/${id}/deliveries`, "deliveries", "eventId", filter, options);
  }

  replayWebhook(id: string, options?: CallOptions): Promise<Api.Replayed> {
    return this.#transport.call("POST", path`/webhooks/${id}/replay`, undefined, options);
  }

  replayDelivery(id: string, eventId: string, options?: CallOptions): Promise<Api.Replayed> {
    return this.#transport.call(
      "POST",
      path`/webhooks/${id}/deliveries/${eventId}/replay`,
      undefined,
      options,
    );
  }

  async *#pages<Item>(
    path: string,
    list: string,
    id: NoInfer<keyof Item>,
    filter: object,
    options: CallOptions | undefined,
  ): AsyncGenerator<Item> {
    // An item that is added meanwhile pushes one that was seen onto the next page.
    const seen = new Set<unknown>();
    for (let page = 1; ; page++) {
      const query = { ...filter, page, limit: PAGE_SIZE };
      const items =
        (await this.#transport.get<Record<string, Item[]>>(path, query, options))[list] ?? [];
      yield* items.filter((item) => !seen.has(item[id]) && seen.add(item[id]));
      if (items.length < PAGE_SIZE) return;
    }
  }
}
