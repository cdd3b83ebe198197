// A time with no zone is refused: it would be read in the server's.
const DATE_OR_TIME = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d))?$/i;

export const TIME_FORM = "a time with its zone, like 2030-01-02T03:04:05Z";
export const DATE_OR_TIME_FORM = `a date like 2030-01-02, or ${TIME_FORM}`;

/** A date alone is its midnight in UTC. */
export function parseDateOrTime(text: string): number | undefined {
  const date = DATE_OR_TIME.exec(text)?.[1];
  const timeMs = Date.parse(text);
  // Date.parse rolls 30 February over into March.
  const exists = date && new Date(date).toJSON()?.startsWith(date);
  return exists && !Number.isNaN(timeMs) ? timeMs : undefined;
}

export function parseTime(text: string): number | undefined {
  return text.includes(":") ? parseDateOrTime(text.trim()) : undefined;
}

export const isoTime = (ms: number): string => new Date(ms).toISOString();

export const timeOrNull = (ms: number | null | undefined) =>
  typeof ms === "number" ? isoTime(ms) : null;
