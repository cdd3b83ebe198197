import type { Command } from "commander";
import { findAccount } from "../../accounts/accounts.ts";
import { createCredential, revokeCredential } from "../../accounts/credentials.ts";
import { InputError } from "../../support/input-error.ts";
import { withDatabase } from "../command.ts";
import { credentialText } from "../views.ts";

export function addCredentialCommands(program: Command): void {
  const credentials = program.command("credential").description("create and revoke credentials");

  credentials
    .command("create <account>")
    .description("give an account another credential, and show its secret once")
    .action((name: string, _, command: Command) =>
      withDatabase(command, async (db) => {
        const credential = await createCredential(db, (await findAccount(db, name)).id);
        return { json: credential, text: credentialText(credential) };
      }),
    );

  credentials
    .command("revoke <access-key-id>")
    .description("stop a credential from working, at once and on every node")
    .action((accessKeyId: string, _, command: Command) =>
      withDatabase(command, async (db) => {
        const [credential] = await db.rowsBy("credentials", "id", [accessKeyId]);
        if (!credential) {
          throw new InputError(
            "No credential has that id. `sendonce account show NAME` lists them.",
          );
        }
        const heirs = (await revokeCredential(db, credential)).slice(1);
        const also = heirs.length > 0 ? `, and what it minted: ${heirs.join(", ")}` : "";
        return {
          json: { accessKeyId, revoked: true, heirs },
          text: `Revoked ${accessKeyId}${also}.`,
        };
      }),
    );
}
