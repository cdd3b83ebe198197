import { useState } from "preact/hooks";
import { type InputOf, newKey, type OutputOf, write } from "../lib/api.ts";
import { changeQuery, linkTo, useRoute } from "../lib/route.ts";
import { useIsReadOnly } from "../lib/session.ts";
import { Store, useStore } from "../lib/store.ts";
import { useData } from "../lib/use-data.ts";
import { Field, submitted, useOneAccount } from "../parts/fields.tsx";
import { Badge, Card, Loaded, Notice, Page } from "../parts/layout.tsx";
import { Mailbox, Phone } from "./devices.tsx";

type Draft = Omit<InputOf<"sandbox send">, "account">;
type Answer = OutputOf<"sandbox send">;

interface Bench {
  readonly draft: Draft;
  readonly answers: readonly (Answer & { key: string })[];
}

/** They outlive the page, so that a look at a message's timeline does not lose its key. */
const benches = new Map<string, Store<Bench>>();

const DRAFTS = {
  sms: { to: "+15557654321", body: "Your order has shipped." },
  email: { to: "you@sendonce.invalid", subject: "Your order", body: "It has shipped." },
};

export function Sandbox() {
  const { account, picker } = useOneAccount("sandbox");
  const channel = useRoute().query.channel === "email" ? "email" : "sms";
  const tab = (name: string, text: string) => (
    <button
      type="button"
      aria-pressed={channel === name}
      onClick={() => changeQuery({ channel: name })}
    >
      {text}
    </button>
  );
  return (
    <Page
      title="Sandbox"
      about="Send, retry, and watch one message arrive. No real message goes, and nothing is charged. The account’s webhooks still fire, marked as sandbox."
      actions={
        <>
          <div class="tabs">
            {tab("sms", "Phone")}
            {tab("email", "Mailbox")}
          </div>
          {picker}
        </>
      }
    >
      <Loaded from={account}>
        {(name) => <Workbench key={`${name} ${channel}`} account={name} channel={channel} />}
      </Loaded>
    </Page>
  );
}

function Workbench({ account, channel }: Pick<InputOf<"sandbox send">, "account" | "channel">) {
  const bench =
    benches.get(account + channel) ??
    new Store<Bench>({ draft: { channel, ...DRAFTS[channel], key: newKey("try") }, answers: [] });
  benches.set(account + channel, bench);
  const { draft, answers } = useStore(bench);
  const edit = (changes: Partial<Draft>) =>
    bench.set({ ...bench.value, draft: { ...bench.value.draft, ...changes } });
  const isPaused = useData("account show", { account }).data?.paused;
  const [error, setError] = useState<string>();
  const [thread, setThread] = useState<string>();
  const arrived = useData("sandbox list", { account }, 3000);
  const isReadOnly = useIsReadOnly();
  const isRetry = answers.some(({ key }) => key === draft.key);

  async function send() {
    try {
      const answer = await write("sandbox send", { account, ...draft });
      bench.set({
        ...bench.value,
        answers: [...bench.value.answers, { ...answer, key: draft.key }],
      });
      setThread(undefined);
      setError(undefined);
    } catch (error) {
      setError((error as Error).message);
    }
  }

  const bound = (name: keyof Draft) => ({
    value: draft[name],
    required: true,
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      edit({ [name]: value }),
  });

  return (
    <div class="columns uneven">
      <div class="stack">
        <Card title="Your application">
          <form class="stack" onSubmit={submitted(send)}>
            <Field label="To">{(props) => <input {...props} {...bound("to")} />}</Field>
            {channel === "email" && (
              <Field label="Subject">{(props) => <input {...props} {...bound("subject")} />}</Field>
            )}
            <Field label="Text">
              {(props) => <textarea {...props} {...bound("body")} rows={3} />}
            </Field>
            <Field
              label="Idempotency key"
              hint="The same key and text is a retry. The same key with another text is a conflict."
            >
              {(props) => <input {...props} {...bound("key")} class="mono" />}
            </Field>
            {isPaused && (
              <Notice tone="warn">
                This account is paused, so nothing arrives until it is resumed.
              </Notice>
            )}
            {error && <Notice tone="bad">{error}</Notice>}
            {isReadOnly && (
              <Notice tone="plain">Your token is read-only, so you can only watch.</Notice>
            )}
            <div class="toolbar">
              <button type="submit" class="primary" disabled={isReadOnly}>
                {isRetry ? "Retry" : "Send"}
              </button>
              <button type="button" onClick={() => edit({ key: newKey("try") })}>
                New key
              </button>
            </div>
          </form>
        </Card>
        <Card title="What it was told" about={answers.length === 0 && "Each answer shows here."}>
          <ol class="answers" aria-live="polite">
            {answers.map((answer, index) => (
              <li key={index}>
                <Told answer={answer} />
              </li>
            ))}
          </ol>
        </Card>
      </div>
      <Loaded from={arrived}>
        {({ messages }) =>
          channel === "sms" ? (
            <Phone {...{ account, messages, thread, setThread }} />
          ) : (
            <Mailbox messages={messages} />
          )
        }
      </Loaded>
    </div>
  );
}

function Told({ answer }: { answer: Answer }) {
  if (answer.outcome === "conflict")
    return (
      <>
        <Badge tone="warn">Conflict</Badge> This key belongs to another text. Nothing was sent.
      </>
    );
  if (answer.outcome === "refused")
    return (
      <>
        <Badge tone="bad">Refused</Badge> <code>{answer.code}</code>{" "}
        {answer.replayed ? "again: the refusal is stored under the key." : "Nothing was sent."}
      </>
    );
  const link = (
    <a href={linkTo(`messages/${answer.messageId}`)}>
      <code>{answer.messageId}</code>
    </a>
  );
  if (answer.replayed)
    return (
      <>
        <Badge tone="good">Replayed</Badge> {link} Nothing new was sent.
      </>
    );
  return answer.repeat ? (
    <>
      <Badge tone="good">Repeat</Badge> {link} The repeat guard sent nothing new.
    </>
  ) : (
    <>
      <Badge tone="busy">Accepted</Badge> {link}
    </>
  );
}
