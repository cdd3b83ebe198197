import { useState } from "preact/hooks";
import type { OutputOf } from "../lib/api.ts";
import { address, count, label, moment, plural } from "../lib/format.ts";
import { linkTo, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { AccountFilter, asThemselves, Filter } from "../parts/fields.tsx";
import { Empty, Facts, Loaded, Notice, Page } from "../parts/layout.tsx";
import { causeOf, OBSTACLES, Resolve } from "./resolve.tsx";

type List = OutputOf<"unknown list">;
type Unknown = List["unknowns"][number];

const LIMIT = 200;

export function Unknowns() {
  const { account, provider } = useRoute().query;
  const providers =
    useData("provider list", {}, 60_000).data?.providers.map(({ name }) => name) ?? [];
  return (
    <Page
      title="Unknowns"
      about="These may or may not have been sent. None is resent unless you say so."
      actions={
        <>
          <AccountFilter />
          <Filter
            name="provider"
            label="Provider"
            options={{ "": "All providers", ...asThemselves(providers) }}
          />
        </>
      }
    >
      <Loaded from={useData("unknown list", { account, provider, limit: String(LIMIT) })}>
        {(list) =>
          list.unknowns.length > 0 ? (
            <Cases {...list} />
          ) : (
            <Empty icon="unknowns" title="Nothing is in doubt">
              A message comes here when a provider’s answer is lost. To see one, send to{" "}
              <code>+15005550108</code> in the <a href="#/sandbox">sandbox</a>.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

/** With its call, so that a tick does not carry over to the same message's next unknown. */
const caseOf = ({ messageId, calledAt }: Unknown) => `${messageId} ${calledAt}`;

function Cases({ unknowns, hasMore, asOf }: List) {
  const [ticked, setTicked] = useState(new Set<string>());
  const chosen = unknowns.filter((unknown) => ticked.has(caseOf(unknown)));
  const isAll = chosen.length === unknowns.length;
  return (
    <>
      {hasMore && (
        <Notice tone="warn">
          These are the oldest {LIMIT}. More show as you resolve them, and{" "}
          <code>sendonce unknown resolve</code> takes any number.
        </Notice>
      )}
      <div class="toolbar bulk">
        <label class="inline grow">
          <input
            type="checkbox"
            aria-label="Select all"
            checked={isAll}
            onChange={() => setTicked(new Set(isAll ? [] : unknowns.map(caseOf)))}
          />
          {chosen.length > 0
            ? `${count(chosen.length)} selected`
            : plural(unknowns.length, "unknown")}
        </label>
        {chosen.length > 0 && <Resolve unknowns={chosen} asOf={asOf} />}
      </div>
      {unknowns.map((unknown) => {
        const { messageId, to, type, account, preview } = unknown;
        const name = to.map(address).join(", ");
        const key = caseOf(unknown);
        return (
          <article key={key} class="card case">
            <input
              type="checkbox"
              aria-label={`Select ${name}`}
              checked={ticked.has(key)}
              onChange={() => setTicked(ticked.symmetricDifference(new Set([key])))}
            />
            <header class="heading">
              <div>
                <h2>
                  <a class="strong" href={linkTo(`messages/${messageId}`)}>
                    {label(type)} to {name}
                  </a>
                </h2>
                <p>
                  {account} · <bdi>{preview}</bdi>
                </p>
              </div>
              <div class="actions">
                <Resolve look="small" unknowns={[unknown]} asOf={asOf} />
              </div>
            </header>
            <Facts of={{ Evidence: evidenceOf(unknown), "If resent": riskOf(unknown) }} />
          </article>
        );
      })}
    </>
  );
}

function evidenceOf({ provider, calledAt, code, replayAt, decisions, from }: Unknown): string {
  return [
    // After a restore the attempt is presumed, and its time is that of the restore.
    code === "restored"
      ? `${provider} may have been called from ${from}.`
      : `${provider} was called from ${from} on ${moment(calledAt ?? "")}.`,
    causeOf(code),
    replayAt
      ? `It drops repeats, so it will be asked again on ${moment(replayAt)}.`
      : "No receipt has come.",
    ...decisions.map(({ by, at, verdict }) => {
      const cameToNothing = verdict === "resend" && at > (calledAt ?? "");
      return `${by} chose “${verdict}” on ${moment(at)}${cameToNothing ? ", which sent nothing: the timeline says why" : ""}.`;
    }),
  ].join(" ");
}

function riskOf({ resendObstacle, purpose, callsInDoubt, sandbox }: Unknown): string {
  if (resendObstacle) return `It cannot be. ${OBSTACLES[resendObstacle]}`;
  if (sandbox) return "Nothing: this is a rehearsal in the sandbox.";
  const copies = callsInDoubt > 1 ? `${callsInDoubt + 1} times` : "twice";
  return `They may get ${purpose === "verify" ? "the same code" : "it"} ${copies}, and your provider may bill each. Look in its log first.`;
}
