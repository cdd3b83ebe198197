// Pages and their filters live in the fragment, so that a search for a person is in no referrer.
import { given } from "./api.ts";
import { Store, useStore } from "./store.ts";

export type Query = Readonly<Record<string, string | undefined>>;

function current() {
  const [, page = "", id = "", search] = /^#?\/*([^/?]*)\/?([^?]*)(.*)/s.exec(location.hash) ?? [];
  return {
    page,
    // Unlike `decodeURIComponent`, it does not throw on a link that was cut short.
    id: new URLSearchParams(`id=${id}`).get("id") ?? "",
    query: given(Object.fromEntries(new URLSearchParams(search))) as Query,
  };
}

const route = new Store(current());
addEventListener("hashchange", () => route.set(current()));

export const useRoute = () => useStore(route);

/** `path` is a page, or a page and the id of one thing on it. */
export function linkTo(path: string, query: Query = {}): string {
  const search = String(new URLSearchParams(given(query)));
  return `#/${path.replace(/(?<=\/).*/s, encodeURIComponent)}${search && `?${search}`}`;
}

export function changeQuery(changes: Query): void {
  const { page, id, query } = current();
  location.hash = linkTo(id ? `${page}/${id}` : page, { ...query, ...changes });
}
