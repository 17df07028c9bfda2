export type Some<Item> = [Item, ...Item[]];

/** Gathers the items that have the same key, in the order in which the keys first come. */
export function grouped<Item>(items: Item[], keyOf: (item: Item) => unknown): Some<Item>[] {
  const groups = new Map<unknown, Some<Item>>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

/** Gathers the items that follow each other and have the same key. */
export function runsOf<Item>(items: Item[], keyOf: (item: Item) => unknown): Some<Item>[] {
  const runs: Some<Item>[] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last && keyOf(last[0]) === keyOf(item)) last.push(item);
    else runs.push([item]);
  }
  return runs;
}
