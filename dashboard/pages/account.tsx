import { parseDollars } from "../../src/billing/money.ts";
import { newKey, type OutputOf, write } from "../lib/api.ts";
import { count, date, duration, formatDollars } from "../lib/format.ts";
import { linkTo } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { Action } from "../parts/actions.tsx";
import { Text } from "../parts/fields.tsx";
import { Badge, Card, Figure, Loaded, Page } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { AccountState } from "./accounts.tsx";
import { Credentials } from "./credentials.tsx";
import { Senders } from "./senders.tsx";
import { Statements } from "./statements.tsx";

type Shown = OutputOf<"account show">;

const REPEAT_WINDOW_MS = 600_000;

export function Account({ id }: { id: string }) {
  const shown = useData("account show", { account: id });
  const { data } = shown;
  return (
    <Page
      parent="accounts"
      title={data?.name ?? "Account"}
      about={
        data && (
          <>
            <AccountState {...data} /> {data.plan} plan · <code>{data.id}</code>
          </>
        )
      }
      actions={
        data && (
          <>
            <a class="button" href={linkTo("messages", { account: data.name })}>
              Messages
            </a>
            <PauseOrResume {...data} />
            <TopUp {...data} />
          </>
        )
      }
    >
      <Loaded from={shown}>
        {(account) => (
          <>
            <div class="columns four">
              <Figure name="Balance" value={formatDollars(account.balanceMicros)}>
                {account.terms.prepaid ? "Prepaid" : "Never refuses a send"}
              </Figure>
              <Figure name="Reserved" value={formatDollars(account.reservedMicros)}>
                For what is queued
              </Figure>
              <Figure name="Used this period" value={formatDollars(account.usageMicros)}>
                It ends {date(account.periodEndsAt)}
              </Figure>
              <Figure name="In the queue" value={count(account.unsentMessages)}>
                {account.paused ? "Held by the pause" : "Scheduled ones included"}
              </Figure>
            </div>
            <Credentials {...account} />
            <Senders {...account} />
            <Guards {...account} />
            <Statements account={account.id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const PauseOrResume = ({ id: account, name, paused }: Shown) =>
  paused ? (
    <Action run={() => write("account resume", { account }).then(() => `Resumed ${name}.`)}>
      Resume
    </Action>
  ) : (
    <Action
      ask={() => ({
        title: `Pause ${name}?`,
        content: (
          <p>
            Its sends are still accepted, and wait until you resume it or they expire. New inbox
            nudges are skipped.
          </p>
        ),
        confirm: "Pause",
        run: () => write("account pause", { account }).then(() => `Paused ${name}.`),
      })}
    >
      Pause
    </Action>
  );

const TopUp = ({ id: account, name }: Shown) => (
  <Action
    look="primary"
    ask={() => ({
      title: `Top up ${name}`,
      confirm: "Top up",
      content: (
        <>
          <Text name="dollars" label="Dollars" />
          <Text
            name="key"
            label="Reference"
            initial={newKey("topup")}
            hint="Such as the invoice’s number. One reference is credited only once."
          />
        </>
      ),
      async run({ dollars = "", key = "" }) {
        const amountMicros = parseDollars(dollars);
        const { replayed } = await write("account topup", { account, amountMicros, key });
        return replayed
          ? "That reference was credited already. Nothing was added."
          : `Added ${formatDollars(amountMicros)}.`;
      },
    })}
  >
    Top up
  </Action>
);

function Guards({ id: account, requiresKey, repeatWindowMs }: Shown) {
  const guards = [
    {
      name: "Require keys",
      isOn: requiresKey,
      effect: "A send with no idempotency key is refused.",
      change: { requiresKey: !requiresKey },
    },
    {
      name: "Repeat guard",
      isOn: repeatWindowMs > 0,
      effect: `One text goes to one person once in ${duration(repeatWindowMs || REPEAT_WINDOW_MS)}, whatever its key.`,
      change: { repeatWindowMs: repeatWindowMs > 0 ? 0 : REPEAT_WINDOW_MS },
    },
  ];
  return (
    <Card title="Guards" about="Against callers’ mistakes">
      <Table
        rows={guards}
        keyOf={({ name }) => name}
        columns={[
          { name: "Guard", cell: ({ name }) => <b>{name}</b> },
          {
            name: "State",
            cell: ({ isOn }) => <Badge tone={isOn ? "good" : "plain"}>{isOn ? "On" : "Off"}</Badge>,
          },
          { name: "When on", look: "wide", cell: ({ effect }) => effect },
          {
            name: "Actions",
            look: "bare",
            cell: ({ name, isOn, effect, change }) => (
              <Action
                look="small"
                ask={() => ({
                  title: `Turn “${name}” ${isOn ? "off" : "on"}?`,
                  content: <p>While it is on: {effect}</p>,
                  confirm: isOn ? "Turn off" : "Turn on",
                  run: () =>
                    write("account set", { account, ...change }).then(
                      () => `“${name}” is ${isOn ? "off" : "on"}.`,
                    ),
                })}
              >
                {isOn ? "Turn off" : "Turn on"}
              </Action>
            ),
          },
        ]}
      />
    </Card>
  );
}
