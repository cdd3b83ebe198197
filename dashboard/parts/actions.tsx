// Every change goes through here: a button, perhaps a question, and word of how it went.
import type { ComponentChildren as Children } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useIsReadOnly } from "../lib/session.ts";
import { Store, useStore } from "../lib/store.ts";
import { submitted, type Values } from "./fields.tsx";
import { Notice } from "./layout.tsx";

export interface Question {
  readonly title: string;
  readonly content: Children;
  readonly confirm: string;
  readonly isRisky?: boolean;
  /** Text is shown for a moment. Anything else, such as a secret, stays until it is closed. */
  run(values: Values): Promise<Children>;
}

const TOAST_MS = 6000;

// Outside the page, whose rows may go while a question is open.
const question = new Store<Question | undefined>(undefined);
const toast = new Store<{ text: string; isError?: boolean } | undefined>(undefined);

addEventListener("hashchange", () => question.set(undefined));

export const showError = (error: Error) => toast.set({ text: error.message, isError: true });

interface ButtonProps {
  readonly children: Children;
  readonly look?: "primary" | "small";
  readonly disabled?: boolean;
}

/** It either asks first, or just does it. */
export function Action({
  children,
  look,
  disabled,
  ask,
  run,
}: ButtonProps & { ask?(): Question; run?(): Promise<string> }) {
  const isReadOnly = useIsReadOnly();
  const [isBusy, setBusy] = useState(false);
  async function act() {
    if (!run) return question.set(ask?.());
    if (isBusy) return;
    setBusy(true);
    await run().then((text) => toast.set({ text }), showError);
    setBusy(false);
  }
  return (
    <button
      type="button"
      class={look}
      disabled={disabled || isReadOnly}
      aria-busy={isBusy}
      title={isReadOnly ? "Your token is read-only" : undefined}
      onClick={act}
    >
      {children}
    </button>
  );
}

export function Overlays() {
  const asked = useStore(question);
  const news = useStore(toast);
  useEffect(() => {
    const timer = setTimeout(
      () => toast.value === news && toast.set(undefined),
      news?.isError ? 3 * TOAST_MS : TOAST_MS,
    );
    return () => clearTimeout(timer);
  }, [news]);
  // Nothing that one operator was asked or shown may meet the next.
  useEffect(() => () => question.set(undefined), []);
  return (
    <>
      {asked && <Dialog {...asked} />}
      <div role="status">
        {news && <p class={news.isError ? "toast bad" : "toast"}>{news.text}</p>}
      </div>
    </>
  );
}

function Dialog({ title, content, confirm, isRisky, run }: Question) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [{ isBusy, error, result }, setState] = useState<{
    isBusy?: boolean;
    error?: string;
    result?: Children;
  }>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();

  async function answer(values: Values) {
    if (isBusy) return;
    setState({ isBusy: true });
    try {
      const result = await run(values);
      if (typeof result !== "string") return setState({ result });
      toast.set({ text: result });
      close();
    } catch (error) {
      setState({ error: (error as Error).message });
    }
  }

  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={() => question.set(undefined)}
      onCancel={(event) => isBusy && event.preventDefault()}
    >
      <form onSubmit={submitted(answer)}>
        <h2>{title}</h2>
        {result ?? content}
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="actions">
          <button type="button" disabled={isBusy} onClick={close}>
            {result ? "Done" : "Cancel"}
          </button>
          {!result && (
            <button type="submit" class={isRisky ? "risky" : "primary"} aria-busy={isBusy}>
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
