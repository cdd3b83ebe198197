import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readSheet } from "../../src/bulk/sheet.ts";
import { Template } from "../../src/bulk/template.ts";
import { RECIPIENT_ADDRESSES } from "../../src/recipients/addresses.ts";

async function read(content, { body = "Hi {{First name}}", column } = {}) {
  using folder = mkdtempDisposableSync(join(tmpdir(), "sendonce-"));
  const file = join(folder.path, "list.csv");
  writeFileSync(file, content);
  const rows = [];
  await readSheet(
    file,
    { form: RECIPIENT_ADDRESSES.sms, template: new Template(body), column },
    (row) =>
      rows.push(row.problem ? `${row.line}: ${row.problem}` : `${row.recipient} ${row.body}`),
  );
  return rows;
}

const CLEAN = "first name,phone,kind\nZoë,+15557654321,mobile\nAda,+447911123456,phone\n";

test.for(
  Object.entries({
    "nothing odd": CLEAN,
    "a byte-order mark": `\ufeff${CLEAN}`,
    "UTF-16 and tabs": Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le"),
    "semicolons and a sep= line": `sep=;\n${CLEAN.replaceAll(",", ";")}`,
    CRLF: CLEAN.replaceAll("\n", "\r\n"),
    "other headings": CLEAN.replace("first name,phone", " FIRST_NAME , Phone Number"),
    "an unknown heading": CLEAN.replace("phone", "Handynummer"),
    "a title": `Customers, 1200 in all; March 2030\nPhone\n,,\n${CLEAN}`,
    "empty rows": CLEAN.replaceAll("\n", "\n,,\n\n \n"),
    "typed numbers": CLEAN.replace(
      "+15557654321",
      "\u202a+1\u00a0(555) 765\u20114321\u202c",
    ).replace("+44", "'0044 "),
    "numbers kept as text": CLEAN.replace("+15557654321", '"=""+15557654321"""'),
    "marks and spaces in values": CLEAN.replace("Zoë", " \u200bZoe\u0308 "),
  }),
)("a file with %s reads as the clean one does", async ([, content]) => {
  expect(await read(content)).toEqual(["+15557654321 Hi Zoë", "+447911123456 Hi Ada"]);
});

test("a bare list needs no header, and loses no row", async () => {
  expect(await read("5557654321\n+15557654322\n", { body: "Hi" })).toEqual([
    expect.stringMatching(/^1: "5557654321" is not/),
    "+15557654322 Hi",
  ]);
});

test("a value is text, even when it looks like a placeholder", async () => {
  expect(await read("to,a,b\n+15557654321,{{b}} $& \\n,x\n", { body: "{{a}} {{ B }}" })).toEqual([
    "+15557654321 {{b}} $& \\n x",
  ]);
});

test("what would make a wrong text is a problem on its own line", async () => {
  const rows = [
    '+15557654321,"Two\r\nlines"',
    "+15557654322,Lovelace, Ada",
    "+15557654323,#N/A",
    "+15557654324,1.2E+15",
    "+15557654325,Zo\xeb",
    '+15557654326,"Open',
    '+15557654327,Shut"',
    '"4,479E+11",Ada',
  ];
  expect(await read(Buffer.from(`phone,first name\r\n${rows.join("\r\n")}`, "latin1"))).toEqual(
    [
      /Hi Two\nlines$/,
      /^4: .*more cells/,
      /^5: .*#N\/A/,
      /^6: .*rounded/,
      /^7: .*UTF-8/,
      /^8: .*quote/,
      /^10: .*rounded/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("where the file or the text is ambiguous, nothing is guessed", async () => {
  const twoNumbers = "first name,phone,mobile\nAda,+15557654321,+15557654322\n";
  await expect(read(twoNumbers)).rejects.toThrow("Columns 2 and 3");
  for (const column of ["Mobile", "3"])
    expect(await read(twoNumbers, { column })).toEqual(["+15557654322 Hi Ada"]);
  await expect(read(CLEAN, { column: "fax" })).rejects.toThrow('No column is headed "fax"');
  await expect(read(CLEAN, { body: "Hi {{name}}" })).rejects.toThrow(
    'The headings are "first name", "phone", "kind"',
  );
  await expect(read(CLEAN, { body: "Hi {kind}" })).rejects.toThrow("Write a placeholder as");
  await expect(read(CLEAN.replace("kind", "First Name"))).rejects.toThrow("More than one column");
  await expect(read(`${CLEAN}"Grace,+15557654323\n`)).rejects.toThrow("line 4");
  await expect(read("")).rejects.toThrow("No column");
});

test.for([
  ["Name,WhatsApp\nAda,4.479E+11\nBob,#N/A\nEve,tbc\nCy,+15557654321", [2, 3, 4]],
  ["#N/A\n4.479E+11\ntbc\n+15557654321", [1, 2, 3]],
  ["Phone\n+15557654322,+15557654323\n+4915112345678.0\n+15557654321", [2, 3]],
])("no row of %j is passed over in silence", async ([content, lines]) => {
  const rows = await read(content, { body: "Hi" });
  expect([rows.pop(), rows.map((row) => Number.parseInt(row, 10))]).toEqual([
    "+15557654321 Hi",
    lines,
  ]);
});

test("cells that may have shifted make no text", async () => {
  const body = "You owe {{amount}}";
  const rows =
    "+15557654321,1,250.00,\n+15557654322,vip\n+15557654323,#SPILL!,\n+15557654324,'0042,";
  expect(await read(`phone,amount,notes\n${rows}`, { body })).toEqual(
    [/^2: .*more cells/, /^3: .*fewer cells/, /^4: .*error/, /You owe 0042$/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  await expect(read(`${CLEAN}phone,kind,first name\n`)).rejects.toThrow(
    "Line 4 starts a second table",
  );
  await expect(read(`Questions? Call,+15557650000\n${CLEAN}`)).rejects.toThrow(
    "above the header, which is on line 2",
  );
});
