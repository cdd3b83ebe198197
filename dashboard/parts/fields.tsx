import type { ComponentChildren as Children } from "preact";
import { useId } from "preact/hooks";
import { label as labelOf } from "../lib/format.ts";
import { changeQuery, useRoute } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";

export type Values = Readonly<Record<string, string | undefined>>;

/** Hands a form's values over in place of sending it. */
export const submitted =
  (take: (values: Values, form: HTMLFormElement) => void) => (event: SubmitEvent) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    take(Object.fromEntries(new FormData(form, event.submitter)) as Values, form);
  };

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: Children;
  children(props: { id: string; "aria-describedby": string | undefined }): Children;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface Named {
  readonly name: string;
  readonly label: string;
  readonly hint?: Children;
  readonly initial?: string;
}

export const Text = ({ name, label, hint, initial, optional }: Named & { optional?: boolean }) => (
  <Field label={optional ? `${label} (optional)` : label} hint={hint}>
    {(props) => (
      <input
        {...props}
        name={name}
        defaultValue={initial}
        required={!optional}
        autocomplete="off"
      />
    )}
  </Field>
);

type Options = Readonly<Record<string, string>>;

export const labelled = (values: readonly string[]): Options =>
  Object.fromEntries(values.map((value) => [value, labelOf(value)]));
export const asThemselves = (values: readonly string[]): Options =>
  Object.fromEntries(values.map((value) => [value, value]));

export const optionsOf = (options: Options) =>
  Object.entries(options).map(([value, text]) => (
    <option key={value} value={value}>
      {text}
    </option>
  ));

export const Choice = ({
  name,
  label,
  hint,
  options,
}: Omit<Named, "initial"> & { options: Options }) => (
  <Field label={label} hint={hint}>
    {(props) => (
      <select {...props} name={name}>
        {optionsOf(options)}
      </select>
    )}
  </Field>
);

/** A choice that is kept in the URL. */
export function Filter({
  name,
  label,
  options,
  initial = "",
}: Omit<Named, "hint"> & { options: Options }) {
  const value = useRoute().query[name] ?? initial;
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) =>
        changeQuery({ [name]: currentTarget.value, before: undefined })
      }
    >
      {optionsOf(value in options ? options : { ...options, [value]: value })}
    </select>
  );
}

export function AccountFilter() {
  const names = useData("account list", {}, 60_000).data?.accounts.map(({ name }) => name) ?? [];
  return (
    <Filter
      name="account"
      label="Account"
      options={{ "": "All accounts", ...asThemselves(names) }}
    />
  );
}

/** For a page that is about one account: the one in the URL, or else the preferred or the first. */
export function useOneAccount(preferred?: string) {
  const { query } = useRoute();
  const { data, error } = useData("account list", {}, 60_000);
  const names = data?.accounts.map(({ name }) => name) ?? [];
  const account = query.account ?? names.find((name) => name === preferred) ?? names[0];
  const picker = account && (
    <Filter name="account" label="Account" options={asThemselves(names)} initial={account} />
  );
  return { account: { data: account, error }, picker };
}

export const RangeFilter = () => (
  <Filter
    name="range"
    label="Period"
    options={{ "": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days" }}
  />
);
