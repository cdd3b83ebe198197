// Compiled against the client's tarball by scripts/check-packages.sh.
import { InboxClient, type Receipt, SendClient } from "sendonce-client";

const options = { url: "http://127.0.0.1:8787", accessKeyId: "id", secretAccessKey: "secret" };
const text = { from: "+15551234567", to: "+15557654321", body: "Hello" };

export const receipt: Receipt = await new SendClient(options).send({ ...text, type: "SMS" });
// @ts-expect-error
await new SendClient(options).send({ ...text, type: "VOICE" });
// @ts-expect-error
await new InboxClient(options).push({ recipient_email: "ada@example.org" });
