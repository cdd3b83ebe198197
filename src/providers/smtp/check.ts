import { connectionOf, type Server } from "./settings.ts";

export async function checkLogin(server: Server, timeoutMs: number): Promise<string | undefined> {
  const { createTransport } = await import("nodemailer");
  const transport = createTransport({
    ...connectionOf(server),
    auth: server.login,
    connectionTimeout: timeoutMs,
    socketTimeout: timeoutMs,
  });
  return transport.verify().then(
    () => undefined,
    (error: Error) => `It did not let us in (${error.message}).`,
  );
}
