import { type InputOf, type OutputOf, write } from "../lib/api.ts";
import { count, label } from "../lib/format.ts";
import { changeQuery, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { Action } from "../parts/actions.tsx";
import { Choice, labelled, submitted, Text, useOneAccount } from "../parts/fields.tsx";
import { Empty, Loaded, Page, Time } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { CHANNELS } from "./senders.tsx";

type OptOut = OutputOf<"opt-out list">["optOuts"][number];

const LIMIT = 100;

const REASONS: Readonly<Record<OptOut["reason"], string>> = {
  stop: "They replied STOP",
  blocked: "They blocked the sender, or the provider says that they opted out",
  bounced: "Their mailbox does not exist",
  complained: "They reported spam",
  operator: "An operator added or imported it",
  unsubscribed: "They unsubscribed",
  erased: "They were erased",
};

export function OptOuts() {
  const { account, picker } = useOneAccount();
  const { address } = useRoute().query;
  return (
    <Page
      title="Opt-outs"
      about="Whom an account may not send to."
      actions={
        <>
          {picker}
          {account.data && <Add account={account.data} />}
        </>
      }
    >
      <search>
        <form class="toolbar" onSubmit={submitted(changeQuery)}>
          <input
            class="grow"
            type="search"
            name="address"
            aria-label="Address"
            placeholder="Phone number or email address"
            defaultValue={address}
          />
          <button type="submit">Look up</button>
        </form>
      </search>
      <Loaded from={account}>{(name) => <List account={name} address={address} />}</Loaded>
    </Page>
  );
}

const Add = ({ account }: { account: string }) => (
  <Action
    look="primary"
    ask={() => ({
      title: `Add an opt-out to ${account}`,
      confirm: "Add",
      content: (
        <>
          <Text name="address" label="Address" hint="Its queued messages are stopped too." />
          <Choice name="channel" label="Channel" options={labelled([...CHANNELS, "inbox"])} />
        </>
      ),
      run: async (values) =>
        `${(await write("opt-out add", { account, ...values } as InputOf<"opt-out add">)).address} is blocked.`,
    })}
  >
    Add
  </Action>
);

const List = ({ account, address: sought }: { account: string; address: string | undefined }) => (
  <Loaded from={useData("opt-out list", { account, address: sought, limit: String(LIMIT) })}>
    {({ optOuts }) =>
      optOuts.length === 0 ? (
        <Empty
          icon="opt-outs"
          title={sought ? "That address has not opted out" : "Nobody has opted out"}
        >
          A STOP, an unsubscribe, a hard bounce or a complaint puts an address here.{" "}
          <code>sendonce opt-out import</code> brings a list from another system.
        </Empty>
      ) : (
        <>
          <Table
            rows={optOuts.toReversed()}
            keyOf={({ channel, address, since }) => `${channel} ${address} ${since}`}
            columns={[
              { name: "Address", cell: ({ address }) => <b>{address ?? "(erased)"}</b> },
              { name: "Channel", cell: ({ channel }) => label(channel) },
              { name: "Why", look: "wide", cell: ({ reason }) => REASONS[reason] },
              { name: "Since", cell: ({ since }) => <Time at={since} /> },
              {
                name: "Actions",
                look: "bare",
                cell: (optOut) => (
                  <Remove
                    {...optOut}
                    account={account}
                    address={optOut.address ?? sought ?? null}
                  />
                ),
              },
            ]}
          />
          {optOuts.length === LIMIT && (
            <p class="soft">
              These are the latest {count(LIMIT)}. Look any other up by its address.
            </p>
          )}
        </>
      )
    }
  </Loaded>
);

const Remove = ({ account, address, channel, reason }: OptOut & { account: string }) =>
  address && (
    <Action
      look="small"
      ask={() => ({
        title: `Allow messages to ${address}?`,
        confirm: "Allow",
        isRisky: true,
        content: <p>{REASONS[reason]}. Lift it only if they have asked to hear from you again.</p>,
        run: () =>
          write("opt-out remove", { account, address, channel }).then(
            () => `${address} is allowed.`,
          ),
      })}
    >
      Remove
    </Action>
  );
