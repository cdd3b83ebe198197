/** A mistake in what a person gave us. Its message is written for them and shown as it is. */
export class InputError extends Error {
  override readonly name = "InputError";
}

/** What was named does not exist. */
export class NotFoundError extends InputError {}

/** The name is in use. */
export class TakenError extends InputError {}
