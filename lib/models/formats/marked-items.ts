/** What tells the streamed items of a response apart. A host may leave out either. */
export interface Marks {
  readonly id?: string | null;
  readonly index?: number | null;
}

const ANY = '*';
const NONE = '';

const keyOf = (mark: string | number | null | undefined) => (mark === undefined || mark === null ? NONE : `=${mark}`);

/** Finds the item that a piece of a stream belongs to, in a time that does not grow with the number of items. */
export class MarkedItems<Item extends { readonly position: number }> {
  /** By index and then by id, the latest item. Under `ANY` stands the latest whatever its mark. */
  readonly #latest = new Map<string, Item>();
  /** Items are filed only when a search needs them, because a response that comes whole is never searched. */
  readonly #unfiled: [Item, Marks][] = [];

  /** Adds an item under its marks. An item that gains an id may be added again. */
  add(item: Item, { id, index }: Marks): void {
    this.#unfiled.push([item, { id, index }]);
  }

  /** The latest item that the marks may mean. A mark that is missing, here or on an item, matches any. */
  matching({ id, index }: Marks): Item | undefined {
    return this.#latestOf(alike(index), alike(id));
  }

  /** As {@link matching}, among the items that have this very id. */
  withId(id: string, index: Marks['index']): Item | undefined {
    return this.#latestOf(alike(index), [keyOf(id)]);
  }

  /** The latest item that has this very index. */
  atIndex(index: number): Item | undefined {
    return this.#latestOf([keyOf(index)], [ANY]);
  }

  #file(item: Item, { id, index }: Marks): void {
    for (const place of [ANY, keyOf(index)]) {
      for (const name of [ANY, keyOf(id)]) {
        const known = this.#latest.get(`${place} ${name}`);
        if (!known || known.position < item.position) this.#latest.set(`${place} ${name}`, item);
      }
    }
  }

  #latestOf(places: readonly string[], names: readonly string[]): Item | undefined {
    for (const [item, marks] of this.#unfiled.splice(0)) this.#file(item, marks);
    let latest: Item | undefined;
    for (const place of places) {
      for (const name of names) {
        const item = this.#latest.get(`${place} ${name}`);
        if (item && (!latest || item.position > latest.position)) latest = item;
      }
    }
    return latest;
  }
}

function alike(mark: string | number | null | undefined): string[] {
  const key = keyOf(mark);
  return key === NONE ? [ANY] : [key, NONE];
}
