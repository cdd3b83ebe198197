import type { InputOf, OutputOf } from "../lib/api.ts";
import { count } from "../lib/format.ts";
import { linkTo, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { AccountFilter, RangeFilter } from "../parts/fields.tsx";
import { Badge, Card, Loaded, Page } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

type Mistake = OutputOf<"mistakes">["mistakes"][number];

const LESSONS = [
  {
    kinds: ["unkeyed"],
    title: "Sends with no key",
    about: "Nothing can tell a retry of these from a new message, so any retry is a second text.",
    cure: (
      <>
        Add an <code>Idempotency-Key</code> that names the event and the recipient, like{" "}
        <code>order-1042-shipped:customer-7</code>. Then turn on “Require keys” in the account’s
        guards.
      </>
    ),
  },
  {
    kinds: ["conflicts"],
    title: "Key conflicts",
    about: "A key came back with other content. The second request got 409, and was not sent.",
    cure: (
      <>
        If these are retries, store the body with the key, and do not render it again. If they are
        different messages, the key is too coarse: put the event and the recipient in it.
      </>
    ),
  },
  {
    kinds: ["repeated", "caught"],
    title: "The same text under fresh keys",
    about: "One person was sent one text again within minutes, under a new key.",
    cure: (
      <>
        The key is probably made inside the retry loop. Make it once, before the first try. Until
        that is mended, turn on the repeat guard in the account’s guards.
      </>
    ),
  },
];

export function Mistakes() {
  const { account, range } = useRoute().query;
  return (
    <Page
      title="Callers’ mistakes"
      about="Most duplicates begin in the caller’s retry loop. These are the signs, and who is behind them."
      actions={
        <>
          <AccountFilter />
          <RangeFilter />
        </>
      }
    >
      <Loaded from={useData("mistakes", { account, range } as InputOf<"mistakes">, 30_000)}>
        {({ mistakes, messagesCompared }) => (
          <>
            {LESSONS.map(({ kinds, title, about, cure }) => {
              const rows = mistakes.filter(({ kind }) => kinds.includes(kind));
              return (
                <Card
                  key={title}
                  title={title}
                  about={about}
                  actions={rows.length === 0 && <Badge tone="good">None seen</Badge>}
                >
                  {rows.length > 0 && (
                    <>
                      <p class="notice busy">
                        <b>To mend it.</b> {cure}
                      </p>
                      <Culprits rows={rows} />
                    </>
                  )}
                </Card>
              );
            })}
            <p class="soft">
              Examples, and repeats that were sent, come from the latest {count(messagesCompared)}{" "}
              messages.
            </p>
          </>
        )}
      </Loaded>
    </Page>
  );
}

const Culprits = ({ rows }: { rows: readonly Mistake[] }) => (
  <Table
    rows={rows}
    keyOf={({ kind, account, credential }) => `${kind} ${account} ${credential?.id}`}
    columns={[
      {
        name: "Credential",
        look: "wide",
        cell: ({ credential }) => (
          <>
            <b>{credential?.name}</b> <code>{credential?.id}</code>
          </>
        ),
      },
      {
        name: "Account",
        cell: ({ account }) => <a href={linkTo(`accounts/${account}`)}>{account}</a>,
      },
      { name: "Times", look: "number", cell: (row) => count(row.count) },
      {
        name: "Examples",
        cell: ({ kind, examples }) =>
          kind === "caught" ? (
            <Badge tone="good">Stopped by the guard</Badge>
          ) : (
            examples.map((id) => (
              <a key={id} class="badge plain" href={linkTo(`messages/${id}`)}>
                …{id.slice(-6)}
              </a>
            ))
          ),
      },
    ]}
  />
);
