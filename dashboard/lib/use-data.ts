import { useEffect, useState } from "preact/hooks";
import { type InputOf, type OutputOf, type ReadName, read, writes } from "./api.ts";

export interface Loading<Data> {
  /** The last that came, even if a later read has failed. */
  readonly data?: Data;
  readonly error?: string;
}

/** What a write sets going, such as a delivery, has usually happened by then. */
const FOLLOW_UP_MS = 400;

/** Reads now, after each write, and every `pollMs` while the tab is in view. */
export function useData<Name extends ReadName>(
  name: Name,
  input: InputOf<Name>,
  pollMs = 10_000,
): Loading<OutputOf<Name>> {
  const asked = JSON.stringify([name, input]);
  const [state, setState] = useState<Loading<OutputOf<Name>> & { asked?: string }>({});

  useEffect(() => {
    let latest = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function load(thenMs = pollMs) {
      clearTimeout(timer);
      const mine = ++latest;
      const result = await read(...(JSON.parse(asked) as [Name, InputOf<Name>])).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (mine !== latest) return;
      setState((earlier) => ({ ...(earlier.asked === asked && earlier), ...result, asked }));
      timer = setTimeout(loadIfSeen, thenMs);
    }
    const loadIfSeen = () => void (document.hidden || load());
    const unsubscribe = writes.subscribe(() => load(FOLLOW_UP_MS));
    document.addEventListener("visibilitychange", loadIfSeen);
    load();
    return () => {
      latest += 1;
      clearTimeout(timer);
      unsubscribe();
      document.removeEventListener("visibilitychange", loadIfSeen);
    };
  }, [asked, pollMs]);

  return state.asked === asked ? state : {};
}
