import { type Command, InvalidArgumentError, Option } from "commander";
import { createLogger, inBatches, LOG_LEVELS, type LogLevel } from "../../support/log.ts";
import { type CommonOptions, print } from "../command.ts";
import { parsePublicUrl, publicUrlOption } from "../options.ts";
import { welcome } from "../welcome.ts";

interface ServeOptions extends CommonOptions {
  readonly host: string;
  readonly port: number;
  readonly publicUrl?: string;
  readonly logLevel: LogLevel;
}

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("accept sends and dispatch them, until SIGTERM or SIGINT")
    .addOption(
      new Option("--host <address>", "the address to listen on")
        .env("SENDONCE_HOST")
        .argParser(parseHost)
        .default("127.0.0.1"),
    )
    .addOption(
      new Option("--port <number>", "the port to listen on; 0 takes a free one")
        .env("SENDONCE_PORT")
        .argParser(parsePort)
        .default(8787),
    )
    .addOption(publicUrlOption())
    .addOption(
      new Option("--log-level <level>", "the least that is logged, as JSON on standard error")
        .env("SENDONCE_LOG_LEVEL")
        .choices(LOG_LEVELS)
        .default("info"),
    )
    .action((_, command: Command) => serve(command, command.optsWithGlobals()));
}

async function serve(command: Command, options: ServeOptions): Promise<void> {
  // Every signal is caught, not just the first: a terminal and npm both pass on one Ctrl-C.
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  // A log that cannot be written, as on a full disk, must not stop the sending.
  process.stderr.on("error", () => {});
  const log = createLogger(options.logLevel, inBatches(process.stderr));

  // Loaded here, so that the other commands start without the HTTP stack.
  const [{ startGateway }, { loadConfig }] = await Promise.all([
    import("../gateway.ts"),
    import("../config.ts"),
  ]);
  const gateway = await startGateway({
    ...options,
    config: loadConfig(options.config),
    publicUrl: parsePublicUrl(options.publicUrl),
    log,
  });
  const { url, sandboxCredential, firstToken } = gateway;
  print(command, {
    json: { url, sandbox: sandboxCredential, adminToken: firstToken },
    text: welcome(url, sandboxCredential, firstToken),
  });

  log.info({ signal: await signalled }, "stopping: waiting for open calls to end");
  await gateway.stop();
  log.info("stopped");
}

// Node takes an empty host for every address.
function parseHost(typed: string): string {
  if (typed.trim() !== "") return typed.trim();
  throw new InvalidArgumentError("It must be an address, such as 127.0.0.1 or 0.0.0.0.");
}

function parsePort(typed: string): number {
  if (/^\d{1,5}$/.test(typed.trim()) && Number(typed) <= 65_535) return Number(typed);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}
