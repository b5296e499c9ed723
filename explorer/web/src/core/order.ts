import type { Value } from './result';

/** Puts each number's length before it, so that plain comparison will do. Intl.Collator is too slow for 100,000 rows. */
function nameKey(name: string): string {
  return name.toLowerCase().replace(/0*(\d+)/g, (_, digits: string) => `0${String.fromCharCode(digits.length)}${digits}`);
}

const compare = <T>(a: T, b: T) => (a < b ? -1 : a > b ? 1 : 0);

/** "4 processors" comes before "16 processors". */
export const byName = (a: string, b: string): number => compare(nameKey(a), nameKey(b));

/** Stable. Numbers come before texts, and NULL is last in both directions. */
export function sortedRows<R>(rows: readonly R[], value: (row: R) => Value | undefined, descending: boolean): R[] {
  const keys = rows.map(value).map((key) => (typeof key === 'string' ? nameKey(key) : key));
  const sign = descending ? -1 : 1;
  const indexesOf = (wanted: (key: Value | undefined) => boolean) => [...keys.keys()].filter((index) => wanted(keys[index]));
  const numbers = indexesOf((key) => typeof key === 'number').sort((a, b) => sign * ((keys[a] as number) - (keys[b] as number)));
  const texts = indexesOf((key) => typeof key === 'string').sort((a, b) => sign * compare(keys[a], keys[b]));
  return numbers.concat(texts, indexesOf((key) => key == null)).map((index) => rows[index] as R);
}
