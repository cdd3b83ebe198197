import { type OutputOf, write } from "../lib/api.ts";
import { count, formatDollars } from "../lib/format.ts";
import { linkTo } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { Action } from "../parts/actions.tsx";
import { asThemselves, Choice, Text } from "../parts/fields.tsx";
import { Badge, Loaded, Page } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { Secret } from "./credentials.tsx";

export const AccountState = ({ paused }: Pick<OutputOf<"account show">, "paused">) =>
  paused ? <Badge tone="warn">Paused</Badge> : <Badge tone="good">Active</Badge>;

export function Accounts() {
  const plans = useData("plan list", {}, 60_000).data?.plans.map(({ name }) => name);
  const create = (
    <Action
      look="primary"
      disabled={!plans}
      ask={() => ({
        title: "New account",
        confirm: "Create",
        content: (
          <>
            <Text name="name" label="Name" />
            <Choice name="plan" label="Plan" options={asThemselves(plans ?? [])} />
          </>
        ),
        run: async ({ name = "", plan }) => (
          <Secret {...(await write("account create", { name, plan }))} />
        ),
      })}
    >
      New account
    </Action>
  );
  return (
    <Page
      title="Accounts"
      about="Each has its own credentials, senders, keys and balance."
      actions={create}
    >
      <Loaded from={useData("account list", {})}>
        {({ accounts }) => (
          <Table
            rows={accounts}
            keyOf={({ id }) => id}
            columns={[
              {
                name: "Account",
                cell: ({ id, name }) => (
                  <a class="strong" href={linkTo(`accounts/${id}`)}>
                    {name}
                  </a>
                ),
              },
              { name: "State", cell: AccountState },
              { name: "Plan", cell: ({ plan }) => plan },
              {
                name: "Queued",
                look: "number",
                cell: ({ unsentMessages }) => count(unsentMessages),
              },
              {
                name: "Used this period",
                look: "number",
                cell: ({ usageMicros }) => formatDollars(usageMicros),
              },
              {
                name: "Balance",
                look: "number",
                cell: ({ balanceMicros }) => formatDollars(balanceMicros),
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
