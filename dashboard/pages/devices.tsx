// The sandbox's far end.
import { useEffect, useRef } from "preact/hooks";
import { type OutputOf, write } from "../lib/api.ts";
import { linkTo } from "../lib/route.ts";
import { useIsReadOnly } from "../lib/session.ts";
import { showError } from "../parts/actions.tsx";
import { asThemselves, optionsOf, submitted } from "../parts/fields.tsx";
import { Empty, Time } from "../parts/layout.tsx";

type Messages = OutputOf<"sandbox list">["messages"];
type Message = Messages[number];

const OWN_NUMBER = "+15557654321";

const hasArrived = ({ status }: Message) => ["delivered", "read", "received"].includes(status);
const personOf = ({ purpose, from, to }: Message) => (purpose === "inbound" ? from : to);

const InboxLink = ({ link }: Message) =>
  link && (
    <a href={link} target="_blank" rel="noreferrer">
      Open the inbox
    </a>
  );

interface PhoneProps {
  readonly account: string;
  readonly messages: Messages;
  /** The number whose phone it is. Unset, it follows the latest message. */
  readonly thread: string | undefined;
  setThread(number: string): void;
}

export function Phone({ account, messages, thread, setThread }: PhoneProps) {
  const texts = messages.filter((message) => message.type !== "email" && personOf(message));
  const number = thread ?? texts.map(personOf).at(-1) ?? OWN_NUMBER;
  const shown = texts.filter((message) => personOf(message) === number && hasArrived(message));
  const isReadOnly = useIsReadOnly();
  const screen = useRef<HTMLDivElement>(null);
  const latest = shown.at(-1)?.id;
  useEffect(
    () => void (latest && screen.current?.scrollTo(0, screen.current.scrollHeight)),
    [latest],
  );
  const reply = (body = "") =>
    write("sandbox reply", { account, from: number, body }).catch(showError);

  return (
    <section class="phone" aria-label="Phone">
      <select
        aria-label="Whose phone"
        value={number}
        onChange={({ currentTarget }) => setThread(currentTarget.value)}
      >
        {optionsOf(asThemselves([number, ...texts.map(personOf)].sort()))}
      </select>
      <div class="screen" ref={screen} role="log" aria-label="Texts">
        {shown.length === 0 && (
          <p class="soft">
            Texts from the sandbox arrive here, whether this page or your code sends them.
          </p>
        )}
        {shown.map((message) => (
          <div key={message.id} class={message.purpose === "inbound" ? "bubble own" : "bubble"}>
            <p dir="auto">
              {message.body || message.preview || message.mediaUrls.join("\n")}{" "}
              <InboxLink {...message} />
            </p>
            <a href={linkTo(`messages/${message.id}`)}>
              <Time at={message.createdAt} />
            </a>
          </div>
        ))}
      </div>
      <div class="toolbar">
        {["STOP", "START", "HELP"].map((word) => (
          <button
            key={word}
            type="button"
            class="small"
            disabled={isReadOnly}
            onClick={() => reply(word)}
          >
            {word}
          </button>
        ))}
      </div>
      <form
        class="toolbar"
        onSubmit={submitted(({ body }, form) => reply(body).then((sent) => sent && form.reset()))}
      >
        <input
          class="grow"
          name="body"
          aria-label="Reply"
          placeholder="Reply"
          autocomplete="off"
          required
          disabled={isReadOnly}
        />
        <button type="submit" disabled={isReadOnly}>
          Reply
        </button>
      </form>
    </section>
  );
}

export function Mailbox({ messages }: { messages: Messages }) {
  const mails = messages
    .filter((message) => message.type === "email" && hasArrived(message))
    .reverse();
  return (
    <section class="stack" aria-label="Mailbox">
      {mails.length === 0 && (
        <Empty icon="mail" title="No mail yet">
          Mail from <code>sandbox@sendonce.invalid</code> arrives here, with inbox nudges and login
          codes.
        </Empty>
      )}
      {mails.map((mail) => (
        <article key={mail.id} class="card">
          <header class="heading">
            <div>
              <h2>
                <a class="strong" href={linkTo(`messages/${mail.id}`)}>
                  <bdi>{mail.subject || "(erased)"}</bdi>
                </a>
              </h2>
              <p>
                To {mail.to} · <Time at={mail.createdAt} />
              </p>
            </div>
          </header>
          <p class="text" dir="auto">
            {mail.body} <InboxLink {...mail} />
          </p>
        </article>
      ))}
    </section>
  );
}
