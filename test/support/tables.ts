/** The tables in which any of the texts stands, whatever tables there are. */
export async function tablesHolding({ db, database }, texts) {
  const holding = [];
  for (const { name } of await db.run(db.dialect.tables)) {
    const dump = JSON.stringify(await database.sql(`select * from ${name}`));
    if (texts.some((text) => dump.includes(text))) holding.push(name);
  }
  return holding.sort();
}
