import type { ComponentChildren as Children } from "preact";
import { useEffect } from "preact/hooks";
import { label, moment } from "../lib/format.ts";
import type { Loading } from "../lib/use-data.ts";
import { Icon, type IconName } from "./icon.tsx";

interface Titled {
  readonly title: string;
  readonly about?: Children;
  readonly actions?: Children;
  readonly children?: Children;
}

export function Page({ title, about, actions, children, parent }: Titled & { parent?: string }) {
  useEffect(() => {
    document.title = `${title} · Sendonce`;
  }, [title]);
  return (
    <>
      <header class="heading">
        <div>
          {parent && (
            <a class="back" href={`#/${parent}`}>
              ← {label(parent)}
            </a>
          )}
          <h1>{title}</h1>
          {about && <p>{about}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export const Card = ({ title, about, actions, children }: Titled) => (
  <section class="card" aria-label={title}>
    <header class="heading">
      <div>
        <h2>{title}</h2>
        {about && <p>{about}</p>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
    {children}
  </section>
);

export const Empty = ({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children: Children;
}) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

export const Notice = ({ tone, children }: { tone: Tone; children: Children }) => (
  <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
    {children}
  </p>
);

/** Shows what has come, under the error if the latest read failed. */
export function Loaded<Data>({
  from: { data, error },
  children,
}: {
  from: Loading<Data>;
  children(data: Data): Children;
}) {
  return (
    <>
      {error && (
        <Notice tone="bad">
          {error}
          {data && " What is below may be out of date."}
        </Notice>
      )}
      {data
        ? children(data)
        : !error && <div class="skeleton" role="status" aria-label="Loading" />}
    </>
  );
}

export const Badge = ({ tone, children }: { tone: Tone; children: Children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

const TONES: Readonly<Record<string, Tone>> = {
  delivered: "good",
  read: "good",
  sent: "busy",
  sending: "busy",
  failed: "bad",
  expired: "bad",
  unknown: "warn",
  pending: "warn",
};

export const Status = ({ of }: { of: string }) => (
  <Badge tone={TONES[of.toLowerCase()] ?? "plain"}>{label(of)}</Badge>
);

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {moment(at)}
  </time>
);

export const Facts = ({ of }: { of: Readonly<Record<string, Children>> }) => (
  <dl class="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        value && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

export const Figure = ({
  name,
  value,
  children,
}: {
  name: string;
  value: string;
  children?: Children;
}) => (
  <section class="card figure" aria-label={name}>
    <h2>{name}</h2>
    <strong>{value}</strong>
    <p>{children}</p>
  </section>
);
