import type { Channel } from "../../src/db/tables.ts";
import { type OutputOf, write } from "../lib/api.ts";
import { label } from "../lib/format.ts";
import { useData } from "../lib/use-data.ts";
import { Action } from "../parts/actions.tsx";
import { asThemselves, Choice, labelled, Text } from "../parts/fields.tsx";
import { Card } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

export const CHANNELS = ["sms", "email", "whatsapp", "rcs", "telegram"] satisfies Channel[];

export function Senders({ id: account, senders }: OutputOf<"account show">) {
  const providers = asThemselves(
    useData("provider list", {}, 60_000).data?.providers.map(({ name }) => name) ?? [],
  );
  const add = (
    <Action
      ask={() => ({
        title: "Add a sender",
        confirm: "Add",
        content: (
          <>
            <Text
              name="address"
              label="Address"
              hint="One that the account has already gets the new providers."
            />
            <Choice name="channel" label="Channel" options={labelled(CHANNELS)} />
            <Choice
              name="provider"
              label="Provider"
              options={providers}
              hint="Providers are set up in the configuration file."
            />
            <Choice name="backup" label="Backup" options={{ "": "None", ...providers }} />
          </>
        ),
        async run({ address = "", channel, provider = "", backup }) {
          const sender = await write("sender add", {
            account,
            address,
            channel: channel as Channel,
            providers: backup ? [provider, backup] : [provider],
          });
          return `The account can send from ${sender.address}.`;
        },
      })}
    >
      Add a sender
    </Action>
  );
  return (
    <Card
      title="Senders"
      about={senders.length === 0 && "With none, the account can reach only the sandbox."}
      actions={add}
    >
      {senders.length > 0 && (
        <Table
          rows={senders}
          keyOf={({ channel, address }) => `${channel} ${address}`}
          columns={[
            { name: "Address", cell: ({ address }) => <b>{address}</b> },
            { name: "Channel", cell: ({ channel }) => label(channel) },
            { name: "Providers", look: "wide", cell: ({ providers }) => providers.join(", then ") },
            {
              name: "Actions",
              look: "bare",
              cell: ({ address, channel }) => (
                <Action
                  look="small"
                  ask={() => ({
                    title: `Remove ${address}?`,
                    confirm: "Remove",
                    isRisky: true,
                    content: <p>New sends from it are refused. Those already accepted still go.</p>,
                    run: () =>
                      write("sender remove", { account, address, channel }).then(
                        () => `Removed ${address}.`,
                      ),
                  })}
                >
                  Remove
                </Action>
              ),
            },
          ]}
        />
      )}
    </Card>
  );
}
