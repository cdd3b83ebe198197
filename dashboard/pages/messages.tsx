import { useEffect, useState } from "preact/hooks";
import { MESSAGE_TYPES } from "../../src/messages/content.ts";
import { MESSAGE_STATUSES } from "../../src/messages/states.ts";
import { csvLink, given, type InputOf, type OutputOf, read } from "../lib/api.ts";
import { address, label } from "../lib/format.ts";
import { changeQuery, linkTo, type Query, useRoute } from "../lib/route.ts";
import type { Loading } from "../lib/use-data.ts";
import { AccountFilter, Filter, labelled, submitted } from "../parts/fields.tsx";
import { Badge, Empty, Loaded, Notice, Page, Status, Time } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

type Found = OutputOf<"message list">;
type Search = InputOf<"message list">;

const PAGE_SIZE = 50;
/** Each reads 50,000 messages. Past this many, the operator says whether to go on. */
const MAX_STEPS = 100;
const REFRESH_MS = 10_000;
const FIELDS = {
  "": "By anything",
  recipient: "By recipient",
  key: "By key",
  id: "By id",
  tag: "By tag",
};

/** The URL has dates, which mean the operator's own days, and `until` includes its day. */
function searchOf({ q, by, account, status, type, since, until }: Query): Search {
  const startOf = (date: string | undefined, days = 0) => {
    const time = new Date(`${date}T00:00`);
    time.setDate(time.getDate() + days);
    return time.toJSON() ?? date;
  };
  return given({ q, by, account, status, type, since: startOf(since), until: startOf(until, 1) });
}

/** The server reads one stretch of history at a time, so this goes on until it has a page. */
function useSearch(search: Search) {
  const asked = JSON.stringify(search);
  const [state, setState] = useState<Loading<Found> & { asked?: string; isBusy?: boolean }>({});
  const [wish, setWish] = useState<{ asked?: string; earlier?: Found }>({});

  useEffect(() => {
    let isWanted = true;
    let timer: ReturnType<typeof setInterval> | undefined;
    let data = wish.asked === asked ? wish.earlier : undefined;
    const enough = (data?.messages.length ?? 0) + PAGE_SIZE;
    async function run() {
      setState((shown) => ({
        asked,
        data: shown.asked === asked ? shown.data : undefined,
        isBusy: true,
      }));
      for (let step = 1, isBusy = true; isBusy; step++) {
        const page: Found = await read("message list", {
          ...JSON.parse(asked),
          ...(data && { before: data.next }),
        });
        if (!isWanted) return;
        data = { ...page, messages: [...(data?.messages ?? []), ...page.messages] };
        isBusy = data.next !== null && data.messages.length < enough && step < MAX_STEPS;
        setState({ asked, data, isBusy });
        // Only what took one step is worth reading again unasked.
        if (!isBusy && step === 1 && wish.asked !== asked)
          timer = setInterval(() => document.hidden || setWish({}), REFRESH_MS);
      }
    }
    run().catch((error: Error) => isWanted && setState({ asked, data, error: error.message }));
    return () => {
      isWanted = false;
      clearInterval(timer);
    };
  }, [asked, wish]);

  const found = state.asked === asked ? state : {};
  return { found, again: () => setWish({}), more: () => setWish({ asked, earlier: found.data }) };
}

export function Messages() {
  const { query } = useRoute();
  const search = searchOf(query);
  const { found, again, more } = useSearch(search);
  const isFiltered = Object.keys(search).length > 0;
  const dateFilter = (name: string, text: string) => (
    <label class="inline">
      {text}{" "}
      <input
        type="date"
        value={query[name] ?? ""}
        onChange={({ currentTarget }) => changeQuery({ [name]: currentTarget.value })}
      />
    </label>
  );

  return (
    <Page
      title="Messages"
      actions={
        <a class="button" href={csvLink("message list", search)} download>
          Export CSV
        </a>
      }
    >
      <search>
        <form
          class="toolbar"
          onSubmit={submitted(({ q }) =>
            (q || undefined) === query.q ? again() : changeQuery({ q }),
          )}
        >
          <SearchBox text={query.q ?? ""} />
          <button type="submit" class="primary">
            Search
          </button>
        </form>
        <div class="toolbar">
          <Filter name="by" label="Search by" options={FIELDS} />
          <AccountFilter />
          <Filter
            name="status"
            label="Status"
            options={{ "": "Any status", ...labelled(MESSAGE_STATUSES) }}
          />
          <Filter
            name="type"
            label="Channel"
            options={{ "": "Any channel", ...labelled(MESSAGE_TYPES) }}
          />
          {dateFilter("since", "From")}
          {dateFilter("until", "To")}
          {isFiltered && <a href="#/messages">Clear</a>}
        </div>
      </search>
      <Loaded from={found}>
        {({ messages, next, refusals }) => (
          <>
            {refusals.map(({ account, status, code }) => (
              <Notice key={account} tone="warn">
                The request under this key on <b>{account}</b> was refused with {status}{" "}
                <code>{code}</code>. Nothing was sent, and its retries get the same answer.
              </Notice>
            ))}
            {messages.length > 0 && <Results messages={messages} />}
            {messages.length === 0 && !next && refusals.length === 0 && (
              <Nothing isFiltered={isFiltered} />
            )}
            {next && (
              <button
                type="button"
                class="more"
                aria-busy={found.isBusy}
                onClick={() => found.isBusy || more()}
              >
                {found.isBusy ? "Searching older messages…" : "Look further back"}
              </button>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function SearchBox({ text }: { text: string }) {
  const [typed, setTyped] = useState(text);
  useEffect(() => setTyped(text), [text]);
  return (
    <input
      data-first
      class="grow"
      type="search"
      name="q"
      aria-label="Search"
      placeholder="Phone, email, key, id or tag"
      value={typed}
      onChange={({ currentTarget }) => changeQuery({ q: currentTarget.value })}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
    />
  );
}

const Nothing = ({ isFiltered }: { isFiltered: boolean }) =>
  isFiltered ? (
    <Empty icon="messages" title="No message matches">
      Give a whole number with its country code, a whole address, or a key or tag exactly as it was
      sent. A send that was refused leaves no message: search for its key, or look among the{" "}
      <a href="#/opt-outs">opt-outs</a>.
    </Empty>
  ) : (
    <Empty icon="messages" title="No messages yet">
      Each message that an account sends or receives shows here, with all that happened to it. Send
      one from the <a href="#/sandbox">sandbox</a>.
    </Empty>
  );

const Results = ({ messages }: Pick<Found, "messages">) => (
  <Table
    rows={messages}
    keyOf={({ id }) => id}
    columns={[
      {
        name: "Recipient",
        cell: ({ id, to, from, purpose }) => (
          <a class="strong" href={linkTo(`messages/${id}`)}>
            {purpose === "inbound" ? `From ${address(from)}` : address(to)}
          </a>
        ),
      },
      { name: "Status", cell: ({ status }) => <Status of={status} /> },
      { name: "Text", look: "wide", cell: ({ preview }) => <bdi>{preview}</bdi> },
      {
        name: "Channel",
        cell: ({ type, sandbox }) => (
          <>
            {label(type)} {sandbox && <Badge tone="plain">Sandbox</Badge>}
          </>
        ),
      },
      { name: "Account", cell: ({ account }) => account },
      { name: "Accepted", cell: ({ createdAt }) => <Time at={createdAt} /> },
    ]}
  />
);
