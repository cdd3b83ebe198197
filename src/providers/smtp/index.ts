import type { OutgoingEmail, ProviderType } from "../provider.ts";
import { checkLogin } from "./check.ts";
import { compose } from "./compose.ts";
import { outcomeOf } from "./outcomes.ts";
import { SessionPool } from "./pool.ts";
import { SmtpSettings, serverOf } from "./settings.ts";

export const smtp: ProviderType<typeof SmtpSettings, OutgoingEmail> = {
  channels: ["email"],
  settings: SmtpSettings,

  create(settings) {
    const server = serverOf(settings);
    const pool = new SessionPool(server);

    return {
      async send(message, deadlineMs) {
        const { from, recipients } = message;
        const data = await compose(message).catch(() => undefined);
        if (!data) return { kind: "rejected", code: "invalid_content" };
        if (pool.isClosed) return { kind: "unavailable", code: "closed" };
        if (performance.now() >= deadlineMs) return { kind: "unavailable", code: "timeout" };
        return outcomeOf(await pool.send({ from, recipients, data }, deadlineMs), recipients);
      },
      check: (timeoutMs) => checkLogin(server, timeoutMs),
      close: async () => pool.close(),
    };
  },
};
