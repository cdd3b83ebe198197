import { type InputOf, type OutputOf, write } from "../lib/api.ts";
import { moment, plural } from "../lib/format.ts";
import { linkTo, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { Action } from "../parts/actions.tsx";
import { Filter, labelled } from "../parts/fields.tsx";
import { Badge, Empty, Loaded, Page, Status } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

type Endpoint = OutputOf<"webhook list">["webhooks"][number];
type Delivery = OutputOf<"webhook deliveries">["deliveries"][number];

export function WebhookState({ disabled, paused, lastError }: Endpoint) {
  if (disabled) return <Badge tone="bad">Disabled</Badge>;
  if (paused) return <Badge tone="warn">Paused</Badge>;
  return lastError ? (
    <Badge tone="bad">Failing: {lastError}</Badge>
  ) : (
    <Badge tone="good">Healthy</Badge>
  );
}

export function describeTries(tries: Delivery["tries"]): string {
  const last = tries.at(-1);
  if (!last) return "Not tried yet";
  return `${"status" in last ? `HTTP ${last.status}` : last.error} on ${moment(last.at)}${tries.length > 1 ? `, after ${tries.length - 1} more` : ""}`;
}

export function Webhook({ id }: { id: string }) {
  const { status, before } = useRoute().query;
  const endpoint = useData("webhook list", {}).data?.webhooks.find((webhook) => webhook.id === id);
  return (
    <Page
      parent="webhooks"
      title={endpoint?.url ?? "Webhook"}
      about={
        endpoint && (
          <>
            <WebhookState {...endpoint} /> {endpoint.account} · {endpoint.api} API ·{" "}
            {endpoint.events.length > 0
              ? plural(endpoint.events.length, "event type")
              : "all events"}
          </>
        )
      }
      actions={
        <>
          <Filter
            name="status"
            label="Status"
            options={{ "": "Any status", ...labelled(["pending", "delivered", "failed"]) }}
          />
          {endpoint && <Controls {...endpoint} />}
        </>
      }
    >
      <Loaded
        from={useData(
          "webhook deliveries",
          { id, status, before } as InputOf<"webhook deliveries">,
          5000,
        )}
      >
        {({ deliveries, next }) => (
          <>
            {deliveries.length > 0 ? (
              <Deliveries id={id} deliveries={deliveries} />
            ) : (
              <Empty icon="webhooks" title="No deliveries">
                Each event that this endpoint subscribes to shows here for 30 days.
              </Empty>
            )}
            {next && (
              <a class="button more" href={linkTo(`webhooks/${id}`, { status, before: next })}>
                Older
              </a>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

const Controls = ({ id, paused, pending, failed }: Endpoint) => (
  <>
    <Action
      run={() =>
        write(paused ? "webhook resume" : "webhook pause", { id }).then(() =>
          paused ? "Resumed." : "Paused. Its events wait until you resume it.",
        )
      }
    >
      {paused ? "Resume" : "Pause"}
    </Action>
    <Action
      disabled={pending + failed === 0}
      run={async () =>
        `${plural((await write("webhook replay", { id })).replayed, "event")} will be delivered again.`
      }
    >
      Replay undelivered
    </Action>
  </>
);

const Deliveries = ({ id, deliveries }: { id: string; deliveries: readonly Delivery[] }) => (
  <Table
    rows={deliveries}
    keyOf={({ eventId }) => eventId}
    columns={[
      {
        name: "Event",
        look: "wide",
        cell: ({ type, event }) => (
          <details>
            <summary>{type}</summary>
            <pre>{JSON.stringify(event, null, 2)}</pre>
          </details>
        ),
      },
      { name: "Status", cell: ({ status }) => <Status of={status} /> },
      {
        name: "Last try",
        cell: ({ tries, nextTryAt }) => (
          <>
            {describeTries(tries)}
            {nextTryAt && tries.length > 0 && <small>Next on {moment(nextTryAt)}</small>}
          </>
        ),
      },
      {
        name: "About",
        cell: ({ subjectId }) =>
          /^(msg|upd)_/.test(subjectId) && (
            <a
              href={
                subjectId.startsWith("msg")
                  ? linkTo(`messages/${subjectId}`)
                  : linkTo("messages", { q: subjectId })
              }
            >
              …{subjectId.slice(-6)}
            </a>
          ),
      },
      {
        name: "Actions",
        look: "bare",
        cell: ({ eventId }) => (
          <Action
            look="small"
            run={() =>
              write("webhook replay", { id, eventId }).then(() => "It will be delivered again.")
            }
          >
            Replay
          </Action>
        ),
      },
    ]}
  />
);
