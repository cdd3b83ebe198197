import type { Command } from "commander";
import { logged } from "../../admin/admin.ts";
import { backUp, move, restore } from "../../operations/copies.ts";
import { describeGap } from "../../operations/recovery.ts";
import { adminOn, asAdmin, type CommonOptions, print } from "../command.ts";
import { gapText } from "./recovery.ts";

export function addBackupCommands(program: Command): void {
  program
    .command("backup <file>")
    .description("write the whole database, as of one instant, to a new file; safe while serving")
    // Not logged, so that it still works on a database whose disk is full.
    .action((file: string, _, command: Command) =>
      asAdmin(
        command,
        async ({ db }) => {
          const json = await backUp(db, file);
          return { json, text: `${file} holds ${json.rows} rows, as of ${json.backedUpAt}.` };
        },
        { asItIs: true },
      ),
    );

  program
    .command("restore <file>")
    .description("fill a new --database from a backup, and hold sending")
    .action(async (file: string, _, command: Command) => {
      const { database } = command.optsWithGlobals<CommonOptions>();
      const { db, rows } = await restore(file, database);
      const gap = await logged(adminOn(db, command), "restore", { file }, () =>
        describeGap(db),
      ).finally(() => db.close());
      print(command, { json: { rows, ...gap }, text: `Restored ${rows} rows.\n\n${gapText(gap)}` });
    });

  program
    .command("copy")
    .description(
      "move to a new database, such as from SQLite to PostgreSQL; this one sends no more",
    )
    .requiredOption("--to <path-or-url>", "an empty database")
    .action(({ to }: { to: string }, command: Command) =>
      asAdmin(command, async (admin) => {
        // The URL may hold a password.
        const json = await logged(admin, "copy", {}, () => move(admin.db, to));
        return {
          json,
          text: `Copied ${json.rows} rows. Serve from the new database: sending is held on this one.`,
        };
      }),
    );
}
