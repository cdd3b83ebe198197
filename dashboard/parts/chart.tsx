import type { ComponentChildren as Children } from "preact";
import { useState } from "preact/hooks";

interface Series<Step> {
  /** Its colour's class. */
  readonly tone: string;
  valueAt(step: Step): number | null;
}

interface Props<Step> {
  readonly name: string;
  readonly steps: readonly Step[];
  /** Bars stack all of them. A line takes the first. */
  readonly series: readonly Series<Step>[];
  readonly kind: "bars" | "line";
  readonly top?: number;
  nameOf(step: Step): string;
  /** For the step under the pointer, or for the whole period. */
  readout(step: Step | undefined): { value: string; detail?: Children };
  axis(value: number): string;
}

const KEY_MOVES: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

/** The least of 2, 4, 6, 8, 10, 20… that holds the value, so that its half is round too. */
function roundTop(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return Math.ceil(Math.max(value, 2) / power / 2) * 2 * power;
}

export function Chart<Step>({
  name,
  steps,
  series,
  kind,
  nameOf,
  readout,
  axis,
  top: fixedTop,
}: Props<Step>) {
  const [index, setIndex] = useState<number>();
  const pick = (wanted: number) => setIndex(Math.max(0, Math.min(steps.length - 1, wanted)));
  const step = steps[index ?? -1];
  const { value, detail } = readout(step);
  const stacks = steps.map((step) => series.map(({ valueAt }) => valueAt(step)));
  const heightOf = (values: readonly (number | null)[]) =>
    values.reduce<number>((sum, value) => sum + Math.max(0, value ?? 0), 0);
  const highest = Math.max(...stacks.map(heightOf));
  const top = fixedTop ?? roundTop(highest);
  const y = (value: number) => 100 - (100 * value) / top;
  const points = stacks.map(([value], at) =>
    typeof value === "number" ? `${at + 0.5} ${y(value)}` : undefined,
  );
  const ends = [steps[0], steps.at(-1)].map((end) => end && nameOf(end));

  return (
    <section class="card figure chart" aria-label={name}>
      <h2>
        {name} <span>{step && nameOf(step)}</span>
      </h2>
      <strong>{value}</strong>
      <p>{detail}</p>
      <div class="plot">
        <div class="scale" aria-hidden="true">
          {(highest > 0 || fixedTop ? [top, top / 2, 0] : []).map((mark) => (
            <span key={mark}>{axis(mark)}</span>
          ))}
        </div>
        <div
          class="area"
          role="slider"
          tabIndex={0}
          aria-label={`${name} over time`}
          aria-valuemin={0}
          aria-valuemax={steps.length - 1}
          aria-valuenow={index ?? steps.length - 1}
          aria-valuetext={`${step ? nameOf(step) : "Whole period"}: ${value}`}
          onPointerMove={({ clientX, currentTarget }) => {
            const { left, width } = currentTarget.getBoundingClientRect();
            pick(Math.floor(((clientX - left) / width) * steps.length));
          }}
          onKeyDown={({ key }) =>
            key in KEY_MOVES && pick((index ?? steps.length) + (KEY_MOVES[key] ?? 0))
          }
          onPointerLeave={() => setIndex(undefined)}
          onBlur={() => setIndex(undefined)}
        >
          <svg viewBox={`0 0 ${steps.length} 100`} preserveAspectRatio="none" aria-hidden="true">
            {step && <rect class="cursor" x={index} width={1} height={100} />}
            <path
              class="grid"
              d={[0, 50, 100].map((level) => `M0 ${level}H${steps.length}`).join("")}
            />
            {kind === "bars" ? (
              stacks.flatMap((values, at) =>
                series.map(({ tone }, layer) => {
                  const [floor, ceiling] = [
                    heightOf(values.slice(0, layer)),
                    heightOf(values.slice(0, layer + 1)),
                  ];
                  return (
                    ceiling > floor && (
                      <rect
                        key={`${at}${tone}`}
                        class={tone}
                        x={at + 0.15}
                        width={0.7}
                        y={y(ceiling)}
                        height={y(floor) - y(ceiling)}
                      />
                    )
                  );
                }),
              )
            ) : (
              <g class={series[0]?.tone}>
                <path
                  class="line"
                  d={points
                    .map((point, at) => (point ? `${points[at - 1] ? "L" : "M"}${point}` : ""))
                    .join("")}
                />
                <path
                  class="line dots"
                  d={points
                    .map((point, at) =>
                      point && (at === index || !(points[at - 1] ?? points[at + 1]))
                        ? `M${point}h0`
                        : "",
                    )
                    .join("")}
                />
              </g>
            )}
          </svg>
        </div>
        <div class="ends" aria-hidden="true">
          <span>{ends[0]}</span>
          <span>{ends[1]}</span>
        </div>
      </div>
    </section>
  );
}
