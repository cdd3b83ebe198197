import { csvLink } from "../lib/api.ts";
import { count, date, formatDollars, label } from "../lib/format.ts";
import { useData } from "../lib/use-data.ts";
import { Badge, Card, Loaded } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

export const Statements = ({ account }: { account: string }) => (
  <Card
    title="Statements"
    actions={
      <a class="button" href={csvLink("account statement", { account })} download>
        Export CSV
      </a>
    }
  >
    <Loaded from={useData("account statement", { account }, 30_000)}>
      {({ statements }) =>
        statements
          .toReversed()
          .map(({ period, startsAt, endsAt, closed, openingMicros, lines, closingMicros }) => (
            <details key={period} open={!closed}>
              <summary>
                {date(startsAt)} to {date(endsAt)} {!closed && <Badge tone="busy">So far</Badge>}
              </summary>
              <Table
                rows={[
                  { line: "opening_balance", micros: openingMicros },
                  ...lines,
                  { line: "closing_balance", micros: closingMicros },
                ]}
                keyOf={({ line }) => line}
                columns={[
                  { name: "Line", look: "wide", cell: ({ line }) => label(line) },
                  {
                    name: "Quantity",
                    look: "number",
                    cell: (row) => "quantity" in row && count(row.quantity),
                  },
                  { name: "Amount", look: "number", cell: ({ micros }) => formatDollars(micros) },
                ]}
              />
            </details>
          ))
      }
    </Loaded>
  </Card>
);
