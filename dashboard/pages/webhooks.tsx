import { count } from "../lib/format.ts";
import { linkTo, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { AccountFilter } from "../parts/fields.tsx";
import { Empty, Loaded, Page, Time } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { WebhookState } from "./webhook.tsx";

export function Webhooks() {
  const { account } = useRoute().query;
  return (
    <Page
      title="Webhooks"
      about="Where accounts hear what became of their messages."
      actions={<AccountFilter />}
    >
      <Loaded from={useData("webhook list", { account })}>
        {({ webhooks, maxCounted }) => {
          const upTo = (number: number) => `${count(number)}${number === maxCounted ? "+" : ""}`;
          return webhooks.length === 0 ? (
            <Empty icon="webhooks" title="No webhooks yet">
              An account adds one with{" "}
              <a href="docs#createWebhook">
                <code>POST /webhooks</code>
              </a>
              . Each delivery then shows here, and can be replayed.
            </Empty>
          ) : (
            <Table
              rows={webhooks}
              keyOf={({ id }) => id}
              columns={[
                {
                  name: "Endpoint",
                  look: "wide",
                  cell: ({ id, url }) => (
                    <a class="strong" href={linkTo(`webhooks/${id}`)}>
                      {url}
                    </a>
                  ),
                },
                { name: "State", cell: WebhookState },
                { name: "Account", cell: ({ account }) => account },
                { name: "Waiting", look: "number", cell: ({ pending }) => upTo(pending) },
                { name: "Failed", look: "number", cell: ({ failed }) => upTo(failed) },
                {
                  name: "Last success",
                  cell: ({ lastSuccessAt }) =>
                    lastSuccessAt ? <Time at={lastSuccessAt} /> : "Never",
                },
              ]}
            />
          );
        }}
      </Loaded>
    </Page>
  );
}
