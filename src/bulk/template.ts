import { InputError } from "../support/input-error.ts";

const PLACEHOLDER = /\{\{([^{}]+)\}\}/;

/** Headings and placeholders match whatever their case, spacing and invisible marks. */
export const headingOf = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}_:-]/gu, "");

/** A text with `{{heading}}` where a row's values go. */
export class Template {
  readonly names: readonly string[];
  readonly #literals: readonly string[];

  constructor(text: string) {
    const parts = text.split(PLACEHOLDER);
    this.#literals = parts.filter((_, index) => index % 2 === 0);
    this.names = parts.filter((_, index) => index % 2 === 1).map((name) => name.trim());
    // Else the slip would go to everyone.
    const stray = this.#literals
      .map((literal) => /\{[^{}]*\}|\{\{.{0,20}|.{0,20}\}\}/.exec(literal))
      .find(Boolean);
    if (stray)
      throw new InputError(
        `--body holds ${JSON.stringify(stray[0])}. Write a placeholder as {{heading}}.`,
      );
  }

  /** Takes one value for each of `names`. */
  fill(values: readonly string[]): string {
    return String.raw({ raw: this.#literals }, ...values);
  }
}
