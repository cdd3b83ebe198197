import { type DestinationStream, type Logger, pino } from "pino";
import { isoTime } from "./time.ts";

export type { Logger };

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const BATCH_MS = 20;

let latest = { ms: 0, field: "" };

/** Formatting a date takes longer than the rest of a line, and many lines share a millisecond. */
function isoTimeField(): string {
  const ms = Date.now();
  if (ms !== latest.ms) latest = { ms, field: `,"time":"${isoTime(ms)}"` };
  return latest.field;
}

export function createLogger(level: LogLevel, destination: DestinationStream): Logger {
  return pino(
    {
      level,
      timestamp: isoTimeField,
      formatters: { level: (label) => ({ level: label }) },
      // Drivers hang rows and requests on their errors, and those hold texts and secrets.
      serializers: { err: ({ name, message, stack }: Error) => ({ name, message, stack }) },
    },
    destination,
  );
}

/** Writes lines a few milliseconds' worth at a time, since a write costs more than many lines. */
export function inBatches(stream: NodeJS.WritableStream): DestinationStream {
  let lines = "";
  function flush(): void {
    if (lines) stream.write(lines);
    lines = "";
  }
  process.on("exit", flush);
  return {
    write(line) {
      if (!lines) setTimeout(flush, BATCH_MS).unref();
      lines += line;
    },
  };
}
