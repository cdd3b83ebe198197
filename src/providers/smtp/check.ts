import type { Server } from "./settings.ts";

export async function checkLogin(
  { host, port, tls, login }: Server,
  timeoutMs: number,
): Promise<string | undefined> {
  const { createTransport } = await import("nodemailer");
  const transport = createTransport({
    host,
    port,
    auth: login,
    secure: tls === "implicit",
    requireTLS: tls === "required",
    ignoreTLS: tls === "never",
    connectionTimeout: timeoutMs,
    socketTimeout: timeoutMs,
  });
  return transport.verify().then(
    () => undefined,
    (error: Error) => `It did not let us in (${error.message}).`,
  );
}
