/** Every key, value and object of some data, in order. It shares the data's strings, so it is cheap to keep and to compare. */
export type Fingerprint = readonly unknown[];

const CLOSE = Symbol('close');
const DIFFERS = -1;

/** Notes what some data holds now. */
export function fingerprintOf(value: unknown): Fingerprint {
  const marks: unknown[] = [];
  note(value, marks);
  // A copy has no spare room.
  return marks.slice();
}

/** Whether the data still holds what it held. */
export function isUnchanged(value: unknown, fingerprint: Fingerprint): boolean {
  return compare(value, fingerprint, 0) === fingerprint.length;
}

function note(value: unknown, marks: unknown[]): void {
  marks.push(value);
  if (typeof value !== 'object' || value === null) return;
  if (Array.isArray(value)) {
    for (const item of value) note(item, marks);
  } else {
    for (const key in value) {
      marks.push(key);
      note((value as Record<string, unknown>)[key], marks);
    }
  }
  marks.push(CLOSE);
}

/** The position after the value's marks, if they are those that begin at `start`. */
function compare(value: unknown, marks: Fingerprint, start: number): number {
  if (marks[start] !== value) return DIFFERS;
  let at = start + 1;
  if (typeof value !== 'object' || value === null) return at;
  if (Array.isArray(value)) {
    for (const item of value) {
      at = compare(item, marks, at);
      if (at === DIFFERS) return DIFFERS;
    }
  } else {
    for (const key in value) {
      if (marks[at] !== key) return DIFFERS;
      at = compare((value as Record<string, unknown>)[key], marks, at + 1);
      if (at === DIFFERS) return DIFFERS;
    }
  }
  return marks[at] === CLOSE ? at + 1 : DIFFERS;
}
