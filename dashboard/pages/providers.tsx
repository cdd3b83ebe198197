import { type OutputOf, write } from "../lib/api.ts";
import { count, duration } from "../lib/format.ts";
import { useData } from "../lib/use-data.ts";
import { Action } from "../parts/actions.tsx";
import { Badge, Card, Loaded } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

type Provider = OutputOf<"provider health">["providers"][number];

const TROUBLED_SHARE = 0.05;

function Health({ name, paused, circuitOpen, calls, unavailable, unknown }: Provider) {
  if (paused) return <Badge tone="warn">Paused</Badge>;
  if (circuitOpen) return <Badge tone="bad">Failing</Badge>;
  if (calls === 0) return <Badge tone="plain">Idle</Badge>;
  return name !== "sandbox" && unavailable + unknown > calls * TROUBLED_SHARE ? (
    <Badge tone="warn">Troubled</Badge>
  ) : (
    <Badge tone="good">Healthy</Badge>
  );
}

const PauseOrResume = ({ name, paused }: Provider) =>
  paused ? (
    <Action
      look="small"
      run={() => write("provider resume", { name }).then(() => `Resumed ${name}.`)}
    >
      Resume
    </Action>
  ) : (
    <Action
      look="small"
      ask={() => ({
        title: `Pause ${name}?`,
        content: (
          <p>
            Every account’s messages take their backup, or wait until you resume it or they expire.
          </p>
        ),
        confirm: "Pause",
        run: () => write("provider pause", { name }).then(() => `Paused ${name}.`),
      })}
    >
      Pause
    </Action>
  );

export const Providers = () => (
  <Card title="Providers" about="Calls for all accounts, in this hour and the last">
    <Loaded from={useData("provider health", {}, 5000)}>
      {({ providers }) => (
        <Table
          rows={providers}
          keyOf={({ name }) => name}
          columns={[
            { name: "Provider", cell: ({ name }) => <b>{name}</b> },
            { name: "Health", cell: Health },
            { name: "Taken", look: "number", cell: ({ accepted }) => count(accepted) },
            { name: "Refused", look: "number", cell: ({ rejected }) => count(rejected) },
            { name: "Unavailable", look: "number", cell: ({ unavailable }) => count(unavailable) },
            { name: "Unknown", look: "number", cell: ({ unknown }) => count(unknown) },
            {
              name: "Mean call",
              look: "number",
              cell: ({ meanMs }) => (meanMs === null ? "–" : duration(meanMs)),
            },
            { name: "Actions", look: "bare", cell: PauseOrResume },
          ]}
        />
      )}
    </Loaded>
  </Card>
);
