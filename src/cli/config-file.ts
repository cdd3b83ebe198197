import { existsSync, readFileSync } from "node:fs";
import { parseDocument } from "yaml";
import { InputError } from "../support/input-error.ts";

const DEFAULT_PATH = "sendonce.yaml";

/** The file's contents, unchecked. With no `--config`, the default file need not exist. */
export function readConfigFile(path: string | undefined): unknown {
  if (path === undefined && !existsSync(DEFAULT_PATH)) return {};
  const file = path ?? DEFAULT_PATH;
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw new InputError(`--config: cannot read the file: ${(error as Error).message}`);
  }
  // Every value stays text until its setting says otherwise, so a token of digits is not rounded.
  const document = parseDocument(text, { schema: "failsafe", logLevel: "silent" });
  const [error] = document.errors;
  if (error) {
    // The parser's own message quotes the line, which may hold a secret.
    const problem = error.code.toLowerCase().replaceAll("_", " ");
    throw new InputError(`${file}, line ${error.linePos?.[0].line}: not valid YAML (${problem}).`);
  }
  try {
    return document.toJS() || {};
  } catch {
    throw new InputError(`${file}: not valid YAML. A value that starts with * needs quotes.`);
  }
}
