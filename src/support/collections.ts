export function indexBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key) {
  return new Map(items.map((item) => [keyOf(item), item]));
}

/** `Map.groupBy`, whose type does not say that no group is empty. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key) {
  return Map.groupBy(items, keyOf) as Map<Key, [Item, ...Item[]]>;
}
