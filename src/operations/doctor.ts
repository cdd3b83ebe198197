// Checks a deployment without sending anything.
import { request } from "undici";
import { providersOf, SANDBOX } from "../accounts/routes.ts";
import { listSenders } from "../accounts/senders.ts";
import type { Database } from "../db/database.ts";
import { loadPausedProviders } from "../dispatch/pauses.ts";
import type { ConfiguredProvider } from "../providers/provider.ts";
import { shortHash } from "../support/hash.ts";
import { describeGap } from "./recovery.ts";

const TIMEOUT_MS = 10_000;

export interface Finding {
  readonly check: string;
  readonly status: "ok" | "warning" | "problem";
  readonly detail: string;
}

export interface Deployment {
  readonly db: Database;
  readonly providers: readonly ConfiguredProvider[];
  readonly publicUrl: string | undefined;
}

/** The same on every node of one database. It gives nothing away. */
export const deploymentIdOf = ({ hashingKey }: Database): string =>
  shortHash(`deployment/${hashingKey}`).slice(0, 12);

export async function examine(
  deployment: Deployment,
): Promise<{ ok: boolean; findings: Finding[] }> {
  const { db, providers } = deployment;
  const faults = await senderFaults(db, providers);
  const findings = await Promise.all([
    checkDatabase(db),
    faults.length > 0
      ? faults.map((fault) => problem("senders", fault))
      : ok("senders", "Each has its providers."),
    checkProviders(deployment),
    checkPublicUrl(deployment),
  ]);
  return summarise(findings.flat());
}

export const summarise = (findings: Finding[]) => ({
  ok: findings.every(({ status }) => status !== "problem"),
  findings,
});

export async function senderFaults(
  db: Database,
  providers: readonly ConfiguredProvider[],
): Promise<string[]> {
  return (await listSenders(db)).flatMap(({ address, channel, route }) =>
    providersOf(route).flatMap((name) => {
      const type = providers.find((provider) => provider.name === name)?.type;
      if (type?.channels.includes(channel)) return [];
      return `providers.${name} ${type ? `cannot send ${channel}` : "is not in the configuration"}, but the sender ${address} uses it. Check --config, or change the sender with \`sendonce sender add\` or \`sender remove\`.`;
    }),
  );
}

const finding =
  (status: Finding["status"]) =>
  (check: string, detail: string): Finding => ({ check, status, detail });
const [ok, warning] = [finding("ok"), finding("warning")];
export const problem = finding("problem");

async function checkDatabase(db: Database): Promise<Finding[]> {
  // In a transaction, so that these are the writer's own settings.
  const [[settings = {}], gap] = await Promise.all([
    db.transaction([], (tx) => tx.run(tx.dialect.durability)),
    describeGap(db),
  ]);
  const { standbys, ...switches } = settings;
  const off = Object.keys(switches).filter((name) => !switches[name]);
  const findings = [
    off.length > 0
      ? problem("durability", `Turn on ${off.join(" and ")}, or a power cut can lose commits.`)
      : ok("durability", "Every commit is synced to disk."),
    gap.held
      ? problem("recovery", "Sending is held. See `sendonce recovery show`.")
      : ok("recovery", "Sending is not held."),
  ];
  if (gap.synchronous && !standbys) {
    findings.push(
      problem(
        "replication",
        "It is declared synchronous, but commits wait for no standby. A failover could send twice.",
      ),
    );
  }
  return findings;
}

async function checkProviders({ db, providers }: Deployment): Promise<Finding[]> {
  const paused = await loadPausedProviders(db);
  const findings = providers
    .filter(({ name }) => name !== SANDBOX)
    .map(async ({ name, type, provider }) => {
      const check = `providers.${name}`;
      const fault = await provider.check(TIMEOUT_MS);
      const found = [
        fault ? problem(check, fault) : ok(check, "It answers, and takes our credentials."),
      ];
      if (paused.has(name)) found.push(warning(check, "It is paused."));
      if (type.callbacksNeed && !provider.readCallback) {
        found.push(
          warning(check, `No receipts or replies, not even STOP: they need ${type.callbacksNeed}.`),
        );
      }
      return found;
    });
  return (await Promise.all(findings)).flat();
}

async function checkPublicUrl({ db, publicUrl }: Deployment): Promise<Finding> {
  const check = "public URL";
  if (!publicUrl)
    return warning(
      check,
      "There is none, so inbox links work only from here, and most providers cannot call back.",
    );
  try {
    const { statusCode, body } = await request(`${publicUrl}/healthz`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      reset: true,
    });
    if (!(await body.text()).includes(deploymentIdOf(db))) {
      return problem(
        check,
        `${publicUrl}/healthz answers ${statusCode}, and not from a server on this database.`,
      );
    }
  } catch (error) {
    return problem(
      check,
      `${publicUrl} does not answer (${(error as Error).message}). Is the server running?`,
    );
  }
  return publicUrl.startsWith("https:")
    ? ok(check, "It leads to this deployment.")
    : warning(check, "It works, but sign-in links should travel over https.");
}
