import { type InputOf, type OutputOf, write } from "../lib/api.ts";
import { count, formatDollars, plural } from "../lib/format.ts";
import { Action, type Question } from "../parts/actions.tsx";
import { Text } from "../parts/fields.tsx";

type Verdict = InputOf<"unknown resolve">["verdict"];
type Obstacle = OutputOf<"unknown resolve">["skipped"][number]["obstacle"];

interface Props {
  readonly unknowns: readonly {
    readonly messageId: string;
    readonly priceMicros: number;
    readonly to: string | readonly string[];
  }[];
  /** When they were read. One that has changed since is left alone. */
  readonly asOf: string;
  readonly look?: "small";
}

const CAUSES: Readonly<Record<string, string>> = {
  timeout: "The request went out, and no answer came in time.",
  connection_lost: "The connection broke after the request went out.",
  interrupted: "The node stopped during the call.",
  restored: "The database was restored or failed over, and may have forgotten the call.",
};

export function causeOf(code: string | null | undefined): string {
  const status = /^http_(\d+)$/.exec(code ?? "")?.[1];
  if (status) return `The provider answered ${status}, which does not say whether it sent.`;
  return CAUSES[code ?? ""] ?? `The call ended with ${code ?? "no word"}.`;
}

export const OBSTACLES: Readonly<Record<Obstacle, string>> = {
  not_unknown: "It has changed since you looked.",
  past_its_lifetime: "Its lifetime or its login code has run out.",
  being_replayed: "Its provider is being asked about it now.",
};

function questionOf(verdict: Verdict, { unknowns, asOf }: Props): Question {
  const which =
    unknowns.length === 1
      ? `the message to ${unknowns[0]?.to}`
      : plural(unknowns.length, "message");
  const price = formatDollars(unknowns.reduce((sum, { priceMicros }) => sum + priceMicros, 0));
  const [title, effect, confirm, done] = {
    sent: [
      `Mark ${which} as sent?`,
      "Choose this if the provider’s own log shows it. Nothing is sent, and the charge stands.",
      "Mark as sent",
      "marked as sent",
    ],
    failed: [
      `Mark ${which} as failed?`,
      `Nothing is sent, and up to ${price} is refunded. The application hears of a failure, and may send again.`,
      "Mark as failed",
      "marked as failed",
    ],
    resend: [
      `Send ${which} again?`,
      `If the first call did go through, ${unknowns.length === 1 ? "the recipient gets" : `up to ${count(unknowns.length)} people get`} a second copy, and your provider bills you twice. The account pays once.`,
      "Send again",
      "queued again",
    ],
  }[verdict] as [string, string, string, string];
  return {
    title,
    confirm,
    isRisky: verdict === "resend",
    content: (
      <>
        <p>{effect}</p>
        <Text name="note" label="Note" optional hint="It is kept with your name in the timeline." />
      </>
    ),
    async run({ note }) {
      const { resolved, skipped } = await write("unknown resolve", {
        verdict,
        ids: unknowns.map(({ messageId }) => messageId),
        asOf,
        note,
      });
      const summary = `${plural(resolved.length, "message")} ${done}.`;
      if (skipped.length === 0) return summary;
      const groups = [...Map.groupBy(skipped, ({ obstacle }) => obstacle)];
      return (
        <>
          <p>{summary}</p>
          {groups.map(([obstacle, { length }]) => (
            <p key={obstacle}>
              {count(length)} left alone. {OBSTACLES[obstacle]}
            </p>
          ))}
        </>
      );
    },
  };
}

export const Resolve = (props: Props) => (
  <>
    {(["sent", "failed", "resend"] as const).map((verdict) => (
      <Action
        key={verdict}
        look={props.look}
        disabled={props.unknowns.length === 0}
        ask={() => questionOf(verdict, props)}
      >
        {verdict === "resend" ? "Send again" : `Mark as ${verdict}`}
      </Action>
    ))}
  </>
);
