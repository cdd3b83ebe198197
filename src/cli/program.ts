import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addCommonOptions } from "./command.ts";
import { addAccountCommands } from "./commands/account.ts";
import { addAuditCommand } from "./commands/audit.ts";
import { addBackupCommands } from "./commands/backup.ts";
import { addCredentialCommands } from "./commands/credential.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addInboxCommands } from "./commands/inbox.ts";
import { addOptOutCommands } from "./commands/opt-out.ts";
import { addPlanCommands } from "./commands/plan.ts";
import { addProviderCommands } from "./commands/provider.ts";
import { addRecipientCommands } from "./commands/recipient.ts";
import { addRecoveryCommands } from "./commands/recovery.ts";
import { addSendCommand } from "./commands/send.ts";
import { addSenderCommands } from "./commands/sender.ts";
import { addServeCommand } from "./commands/serve.ts";
import { addTokenCommands } from "./commands/token.ts";
import { addUnknownCommands } from "./commands/unknown.ts";

export function createProgram(): Command {
  const program = addCommonOptions(new Command("sendonce"))
    .description(manifest.description)
    .version(manifest.version)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("(add --help for usage)");

  addServeCommand(program);
  addSendCommand(program);
  addAccountCommands(program);
  addCredentialCommands(program);
  addSenderCommands(program);
  addProviderCommands(program);
  addUnknownCommands(program);
  addOptOutCommands(program);
  addInboxCommands(program);
  addRecipientCommands(program);
  addPlanCommands(program);
  addTokenCommands(program);
  addBackupCommands(program);
  addRecoveryCommands(program);
  addDoctorCommand(program);
  addAuditCommand(program);

  return program;
}
