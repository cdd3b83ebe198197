import { isRead } from "../../src/admin/actions.ts";
import { create } from "../../src/admin/tokens.ts";
import { Client } from "./client.ts";

/** Calls the admin API by a command's name, with a new token. `do` expects success. */
export async function adminOf({ db, nodes }, { name = "ops", readOnly = false } = {}) {
  const { id, token } = await create({ db }, { name, readOnly });
  const client = new Client({}, nodes);
  const options = { headers: { authorization: `Bearer ${token}` } };
  function call(action, input = {}) {
    const path = `/admin/${action.replace(" ", "/")}`;
    return isRead(action) || action === "doctor"
      ? client.get(`${path}?${new URLSearchParams(input)}`, options)
      : client.post(path, input, options);
  }
  return {
    id,
    token,
    call,
    async do(action, input) {
      const { status, body, text } = await call(action, input);
      if (status !== 200) throw new Error(`${action} got ${status}: ${text}`);
      return body;
    },
    /** For an answer that is not JSON. */
    fetch: (path, method = "GET") => fetch(nodes[0].url + path, { method, ...options }),
  };
}
