import { type Command, Option } from "commander";
import {
  type BatchItem,
  KeyConflictError,
  RefusedError,
  SendClient,
  SendonceError,
} from "../../../client/src/index.ts";
import { InputError } from "../../support/input-error.ts";
import { print } from "../command.ts";

export interface SendOptions {
  readonly url: string;
  readonly from: string;
  readonly body: string;
  readonly key: string;
  readonly type: NonNullable<BatchItem["type"]>;
  readonly to?: string;
  readonly csv?: string;
  readonly column?: string;
  readonly out?: string;
  readonly dryRun?: boolean;
  readonly skipProblems?: boolean;
  readonly yes?: boolean;
}

export function addSendCommand(program: Command): void {
  program
    .command("send")
    .summary("send one text, or one to each row of a CSV file, through a running server")
    .description(
      "Sends through a running server, with the credential in SENDONCE_ACCESS_KEY_ID and SENDONCE_SECRET_ACCESS_KEY. Run again with the same --key, it texts nobody twice.",
    )
    .requiredOption("--from <address>", "one of the account's senders")
    .requiredOption("--body <text>", "the text; with --csv, {{heading}} takes a row's value")
    .requiredOption("--key <name>", "a name for this message or mailing, like spring-sale")
    .addOption(
      new Option("--to <address>", "the one recipient").conflicts([
        "csv",
        "column",
        "out",
        "dryRun",
        "skipProblems",
      ]),
    )
    .option("--csv <file>", "a table with a recipient in each row")
    .addOption(
      new Option("--type <type>", "SMS, RCS, WHATSAPP or TELEGRAM")
        .argParser((typed) => typed.toUpperCase())
        .default("SMS"),
    )
    .option("--column <heading-or-number>", "where the recipients are, if that is not plain")
    .option("--out <file>", "where the results go (default: beside the CSV file)")
    .option("--dry-run", "show the preview, and send nothing")
    .option("--skip-problems", "send the sound rows although others have problems")
    .option("--yes", "send without asking")
    .addOption(
      new Option("--url <url>", "the server").env("SENDONCE_URL").default("http://127.0.0.1:8787"),
    )
    .action(async (options: SendOptions, command: Command) => {
      const { to, csv, key } = options;
      if (!key.trim()) throw new InputError("--key must not be empty.");
      if (!csv && !to) throw new InputError("Give --to for one message, or --csv for many.");
      const send = csv
        ? (await import("../send-csv.ts")).sendCsv
        : (await import("../send-one.ts")).sendOne;
      print(command, await send(connect(options.url), csv ?? to ?? "", options).catch(explain));
    });
}

function connect(url: string): SendClient {
  const { SENDONCE_ACCESS_KEY_ID: accessKeyId, SENDONCE_SECRET_ACCESS_KEY: secretAccessKey } =
    process.env;
  if (![accessKeyId, secretAccessKey].every((value) => /^[!-~]+$/.test(value?.trim() ?? ""))) {
    throw new InputError(
      "Set SENDONCE_ACCESS_KEY_ID and SENDONCE_SECRET_ACCESS_KEY to a credential. `sendonce credential create ACCOUNT` makes one.",
    );
  }
  try {
    return new SendClient({ url, accessKeyId, secretAccessKey, retries: 6 });
  } catch (error) {
    throw new InputError(`--${(error as Error).message}`);
  }
}

function explain(error: unknown): never {
  if (!(error instanceof SendonceError)) throw error;
  if (error instanceof KeyConflictError)
    throw new InputError(
      "They have had another text under this --key. A new message needs a new one.",
    );
  if (error instanceof RefusedError)
    throw new InputError(
      `Refused with ${error.code}, and nothing was sent. Once that is mended, run the same command again.`,
    );
  const advice =
    error.remedy === "retry" ? " Check --url, and run the same command again: that is safe." : "";
  throw new InputError(`${error.message.replace(/\.?$/, ".")}${advice}`);
}
