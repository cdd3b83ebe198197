import type { ComponentChildren as Children } from "preact";

interface Column<Row> {
  readonly name: string;
  cell(row: Row): Children;
  /** `wide` takes the room that is left, and cuts its text. `bare` shows no heading. */
  readonly look?: "wide" | "number" | "bare";
}

interface Props<Row> {
  readonly rows: readonly Row[];
  readonly columns: readonly Column<NoInfer<Row>>[];
  keyOf(row: Row): string;
}

/** On a phone each row becomes a card, and each cell takes its heading along. */
export function Table<Row>({ rows, columns, keyOf }: Props<Row>) {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ name, look }) => (
              <th key={name} class={look} scope="col">
                <span>{name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ name, look, cell }) => (
                <td key={name} class={look} data-name={name}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
