import { randomFor } from "./random.ts";

/** The rest are left, so that a run ends with unknowns to check. */
const CHOICES = { leave: 70, resend: 10, "read the provider's log": 20 };

/** A person who decides about some of the unknowns, and writes each decision down before acting on it. */
export class Operator {
  /** By recipient: the verdict, and how many calls its providers had seen by then. */
  decisions = new Map();
  #since = "2000-01-01";

  constructor(admin, world, seed) {
    Object.assign(this, { admin, world, seed });
  }

  async lookOnce() {
    // Resend's unknowns settle by themselves.
    const { unknowns, asOf } = await this.admin.get("unknown/list", {
      provider: "main",
      since: this.#since,
    });
    this.#since = new Date(Date.parse(asOf) - 20_000).toISOString();
    const idsBy = { resend: [], sent: [], failed: [] };
    for (const {
      messageId,
      to: [to],
    } of unknowns) {
      const choice = randomFor(this.seed, "operator", to).pick(CHOICES);
      if (!to || choice === "leave" || this.decisions.has(to)) continue;
      const verdict =
        choice === "resend" ? choice : this.world.deliveries.get(to)?.copies ? "sent" : "failed";
      this.decisions.set(to, { verdict, calls: this.world.deliveries.get(to)?.calls ?? 0 });
      idsBy[verdict].push(messageId);
    }
    for (const [verdict, ids] of Object.entries(idsBy))
      if (ids.length > 0) await this.admin.post("unknown/resolve", { verdict, ids, asOf });
  }
}
