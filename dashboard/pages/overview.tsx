import type { InputOf, OutputOf } from "../lib/api.ts";
import { count, duration, hour, percent, plural, roughDollars, utcDay } from "../lib/format.ts";
import { linkTo, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { Chart } from "../parts/chart.tsx";
import { AccountFilter, RangeFilter } from "../parts/fields.tsx";
import { Figure, Loaded, Notice, Page } from "../parts/layout.tsx";
import { Providers } from "./providers.tsx";

type Data = OutputOf<"overview">;
type Step = Data["steps"][number];

const DAY_MS = 86_400_000;
const NONE = "–";

const LAYERS = [
  ["Delivered", "good", ({ delivered }) => delivered],
  ["Sent", "busy", ({ sent }) => sent],
  ["Unknown", "warn", ({ unknown }) => unknown],
  ["Failed", "bad", ({ failed }) => failed],
  ["Sandbox", "faint", ({ sandbox }) => sandbox],
  ["Waiting or stopped", "plain", ({ unsent, stopped }) => unsent + stopped],
] as const satisfies [string, string, (figures: Data["total"]) => number][];

export function Overview() {
  const { account, range } = useRoute().query;
  const overview = useData("overview", { account, range } as InputOf<"overview">, 5000);
  return (
    <Page
      title="Overview"
      actions={
        <>
          <AccountFilter />
          <RangeFilter />
        </>
      }
    >
      <Loaded from={overview}>
        {(data) => (
          <>
            {data.total.accepted === 0 && (
              <Notice tone="busy">
                Nothing was sent in this period. To see a retry become one message, try the{" "}
                <a href={linkTo("sandbox", { account })}>sandbox</a>. The{" "}
                <a href="docs">API reference</a> has every route.
              </Notice>
            )}
            <Figures {...data} account={account} />
            <Charts {...data} />
            <Providers />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const Figures = ({ total, queue, account }: Data & { account: string | undefined }) => (
  <div class="columns four">
    <Figure name="Duplicates prevented" value={count(total.duplicatesPrevented)}>
      Retries that sent nothing new
    </Figure>
    <Figure name="Money saved" value={roughDollars(total.savedMicros)}>
      What those would have cost
    </Figure>
    <Figure name="In the queue" value={count(queue.depth)}>
      {queue.depth > 0 ? (
        <a href={linkTo("messages", { status: "queued", account })}>Scheduled ones included</a>
      ) : (
        "Nothing is waiting"
      )}
    </Figure>
    <Figure name="Longest wait" value={queue.oldestMs > 0 ? duration(queue.oldestMs) : NONE}>
      Of those that are due now
    </Figure>
  </div>
);

function Charts({ steps, stepMs, total }: Data) {
  const shared = {
    steps,
    nameOf: ({ at }: Step) => (stepMs < DAY_MS ? hour(at) : `${utcDay(at)} UTC`),
  };
  return (
    <div class="columns two">
      <Chart
        {...shared}
        name="Messages"
        kind="bars"
        series={LAYERS.map(([, tone, valueAt]) => ({ tone, valueAt }))}
        axis={(value) => value.toLocaleString("en", { notation: "compact" })}
        readout={(step) => ({
          value: count((step ?? total).accepted),
          detail: LAYERS.map(
            ([name, tone, valueAt]) =>
              valueAt(total) > 0 && (
                <span key={name} class={`key ${tone}`}>
                  {name} {count(valueAt(step ?? total))}
                </span>
              ),
          ),
        })}
      />
      <Chart
        {...shared}
        name="Delivery rate"
        kind="line"
        top={1}
        series={[{ tone: "good", valueAt: (step) => step.deliveryRate }]}
        axis={percent}
        readout={(step) => {
          const { deliveryRate, sent } = step ?? total;
          const detail = `Of those delivered or failed${sent > 0 ? `, leaving out ${plural(sent, "message")} with no receipt` : ""}`;
          return { value: deliveryRate === null ? NONE : percent(deliveryRate), detail };
        }}
      />
      <Chart
        {...shared}
        name="Time to send"
        kind="line"
        series={[{ tone: "busy", valueAt: (step) => step.timeToSendMs }]}
        axis={duration}
        readout={(step) => {
          const { timeToSendMs } = step ?? total;
          return {
            value: timeToSendMs === null ? NONE : duration(timeToSendMs),
            detail: "The mean, from falling due until a provider took it",
          };
        }}
      />
      <Chart
        {...shared}
        name="Spend"
        kind="bars"
        series={[{ tone: "busy", valueAt: (step) => step.spendMicros }]}
        axis={roughDollars}
        readout={(step) => ({
          value: roughDollars((step ?? total).spendMicros),
          detail: "Charged for messages and login codes, less refunds",
        })}
      />
    </div>
  );
}
