import { type Handover, type Mail, Session } from "./session.ts";
import type { Server } from "./settings.ts";

// Servers count open connections against a client, and close idle ones without warning.
const IDLE_SESSION_MS = 1000;

/** Keeps sessions for the next mail. The dispatcher's concurrency bounds how many there are. */
export class SessionPool {
  readonly #server: Server;
  readonly #busy = new Set<Session>();
  /** Oldest first. Taking the newest lets the spare ones run out. */
  readonly #idle: { readonly session: Session; readonly timer: NodeJS.Timeout }[] = [];
  #closed = false;

  constructor(server: Server) {
    this.#server = server;
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  async send(mail: Mail, deadlineMs: number): Promise<Handover> {
    const session = this.#takeIdle() ?? new Session(this.#server);
    this.#busy.add(session);
    const handover = await session.send(mail, deadlineMs);
    this.#busy.delete(session);
    if (session.isOpen) {
      const timer = setTimeout(() => this.#idle.shift()?.session.quit(), IDLE_SESSION_MS);
      this.#idle.push({ session, timer });
    }
    return handover;
  }

  close(): void {
    this.#closed = true;
    for (const session of this.#busy) session.destroy();
    for (const { session, timer } of this.#idle.splice(0)) {
      clearTimeout(timer);
      session.quit();
    }
  }

  #takeIdle(): Session | undefined {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      clearTimeout(idle.timer);
      if (idle.session.isOpen) return idle.session;
      idle.session.destroy();
    }
    return undefined;
  }
}
