import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The first of these that is installed. Without one its tests are skipped, or fail under CI. */
export function findProgram(...names) {
  const found = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);
  if (!found && process.env.CI)
    throw new Error(`${names[0]} is not installed. Under CI its tests must run.`);
  return found;
}
