// Work whose size is a file's, a person's or the whole database's.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../src/db/database.ts";
import { MIN_RETENTION_DAYS, prune } from "../../src/operations/retention.ts";
import { DAY_MS } from "../../src/support/clock.ts";
import { SENDER } from "../../test/support/client.ts";
import { times } from "../../test/support/helpers.ts";
import { numberOf, REGULAR, strangerOf } from "./fill.ts";
import { each, timed, whileSending } from "./kinds.ts";

const PRUNED_MESSAGES = 5000;

/** `isRight` is given the command's JSON. */
const command =
  (argsOf, isRight = Boolean) =>
  async (scene) => {
    const result = await scene.run(...argsOf(scene));
    return isRight(result.json, scene) && result;
  };

const previewing = (title) => (scene) => {
  const rows = times(scene.size / 10, (n) => `Customer ${n};${numberOf(n)}\r\n`);
  const file = scene.file("list.csv", `${title}Name;Phone\r\n${rows.join("")}`);
  const args = ["--csv", file, "--from", SENDER, "--key", "bench", "--body", "Hi {{name}}"];
  const preview = command(
    () => ["send", ...args, "--dry-run"],
    ({ plan }) => plan.recipients === rows.length,
  );
  return timed(() => preview(scene));
};

const backupOf = ({ database, size }) => join(database.folder, `backup-${size}.db`);
const backUp = command((scene) => ["backup", backupOf(scene)]);

// Restoring, moving and pruning work on copies, so that the served database can go on growing.
async function restore(scene) {
  if (!existsSync(backupOf(scene))) await backUp(scene);
  const { location } = await scene.scratch();
  const figures = await timed(() => scene.run("restore", backupOf(scene), "--database", location));
  await scene.run("recovery", "acknowledge", "--database", location);
  scene.spare = location;
  return figures;
}

async function copy(scene) {
  if (!scene.spare) await restore(scene);
  const { location } = await scene.scratch();
  const figures = await timed(() => scene.run("copy", "--database", scene.spare, "--to", location));
  scene.spare = location;
  return figures;
}

/** No command runs a sweep, so this calls what the server does, with the clock put forward. */
const pruning = (atMsOf, isRight) => async (scene) => {
  if (!scene.spare) await restore(scene);
  const clock = { offsetMs: (await atMsOf(scene)) - Date.now() };
  const db = await openDatabase(scene.spare, { create: false, clock });
  try {
    if (scene.database.name) await db.run({ sql: "vacuum analyze" });
    return await timed(async () => isRight(await prune(db, MIN_RETENTION_DAYS, () => false)));
  } finally {
    await db.close();
  }
};

export const JOBS = {
  "CSV preview: N/10 rows": previewing(""),
  "CSV preview: N/10 rows under a title": previewing("Orders\r\n"),
  "Opt-outs: list N/50": each(
    command(
      () => ["opt-out", "list", "bench"],
      ({ optOuts }) => optOuts.length > 0,
    ),
    1,
  ),
  "Export of all messages": whileSending(async ({ stream, size }) => {
    let lines = 0;
    for await (const chunk of await stream("/admin/message/list?format=csv"))
      lines += chunk.toString("latin1").split("\n").length - 1;
    return lines > size;
  }),
  "Export of a recipient": each(
    async ({ post, updates }) =>
      (await post("/admin/recipient/export", { account: "bench", address: updates.pop().email }))
        .updates.length > 0,
  ),
  "Erasure of a recipient": each(
    async ({ post, updates }) =>
      (await post(`/api/v1/recipients/${updates.pop().email}/erase`)).messages_deleted > 0,
  ),
  Audit: whileSending(command(() => ["audit"])),
  "Audit by the admin API": whileSending(async ({ get }) => (await get("/admin/audit")).ok),
  Backup: whileSending(backUp),
  Restore: restore,
  Copy: copy,
  "Retention: nothing is due": pruning(Date.now, ({ messages }) => !messages),
  "Retention: every event and inbox key": pruning(
    () => Date.now() + 60 * DAY_MS,
    ({ events, messages }) => events > 0 && !messages,
  ),
  "Retention: up to the 5,000th message": pruning(
    async ({ database }) => {
      const [last] = await database.sql(`select max(created_at_ms) as ms from
        (select created_at_ms from messages order by id limit ${PRUNED_MESSAGES}) oldest`);
      return last.ms + MIN_RETENTION_DAYS * DAY_MS;
    },
    ({ messages }) => messages > 0,
  ),
  "Export of the regular's N/10 updates": whileSending(async ({ stream, size }) => {
    const input = { account: "bench", address: REGULAR };
    let bytes = 0;
    for await (const chunk of await stream("/admin/recipient/export", input)) bytes += chunk.length;
    return bytes > size;
  }),
  "Erasure of the regular's N/10 updates": whileSending(
    async ({ post, size }) =>
      (await post(`/api/v1/recipients/${REGULAR}/erase`)).messages_deleted === size / 10,
  ),
  async "Opt-outs: import N/10"(scene) {
    const lines = times(scene.size / 10, (n) => strangerOf(scene.size * 10 + n));
    const args = [
      "opt-out",
      "import",
      `lists${scene.size}`,
      scene.file("no.csv", lines.join("\n")),
    ];
    await scene.run("account", "create", args[2]);
    return whileSending(
      command(
        () => args,
        ({ added }) => added === lines.length,
      ),
    )(scene);
  },
};
