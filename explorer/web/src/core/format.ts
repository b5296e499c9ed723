// How people read values. It agrees with reports/table/format.cpp, and a test compares the two.
import type { Field, Value } from './result';

export const noValue = '-';

export function formatFixed(value: number, decimals: number): string {
  if (!Number.isFinite(value)) return noValue;
  const size = Math.abs(value);
  let digits = size.toFixed(decimals);
  // C rounds an exact tie to the even digit, and JavaScript rounds it up.
  if ((size * 2 ** (decimals + 1)) % 2 === 1) {
    const down = size.toFixed(decimals + 1).replace(/\.?5$/, '');
    if (/[02468]$/.test(down)) digits = down;
  }
  const sign = value < 0 && /[1-9]/.test(digits) ? '-' : '';
  return sign + digits.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

function significant(value: number, digits: number): string {
  const size = Math.abs(value);
  if (size === 0) return '0';
  if (size < 1e-4 || size >= 1e15) return value.toExponential(digits - 1).replace(/e([+-])(\d)$/, 'e$10$2');
  const roundedUp = size / (1 - 0.5 * 10 ** -digits);
  return formatFixed(value, Math.max(0, digits - 1 - Math.floor(Math.log10(roundedUp))));
}

/** "0.8631", "16,384". A whole number has no decimals. */
export function formatNumber(value: number, digits = 4): string {
  if (!Number.isFinite(value)) return noValue;
  return Number.isInteger(value) && Math.abs(value) < 1e15 ? formatFixed(value, 0) : significant(value, digits);
}

function inSteps(value: number, step: number, units: readonly string[]): string {
  let index = 0;
  for (; index + 1 < units.length && Math.abs(value) >= 999.5; ++index) value /= step;
  return `${index === 0 ? formatNumber(value, 3) : significant(value, 3)} ${units[index]}`;
}

/** "12.3 ms" for the unit "s", "4.20 MiB" for "B", "1.31 G" for "count" or none. */
export function formatQuantity(value: number, unit: string): string {
  if (!Number.isFinite(value)) return noValue;
  if (unit === 's') {
    if (value === 0 || Math.abs(value) >= 0.9995) return `${significant(value, 3)} s`;
    return inSteps(value * 1e9, 1000, ['ns', 'µs', 'ms']);
  }
  if (unit === 'B') return inSteps(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']);
  const shownUnit = unit === 'count' ? '' : visible(unit);
  if (Math.abs(value) >= 1e4) return inSteps(value, 1000, ['', 'k', 'M', 'G', 'T', 'P', 'E']) + shownUnit;
  return formatNumber(value, 3) + (shownUnit && ` ${shownUnit}`);
}

export function formatPercent(fraction: number): string {
  if (!Number.isFinite(fraction * 100)) return noValue;
  return `${Math.abs(fraction) < 1e6 ? formatFixed(fraction * 100, 1) : significant(fraction * 100, 3)}%`;
}

export function formatChange(fraction: number): string {
  return (fraction >= 0.0005 && Number.isFinite(fraction * 100) ? '+' : '') + formatPercent(fraction);
}

const escapes: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Spells out control characters, and those that reorder text, so that a name cannot pass for another. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return escapes[character] ?? (code.length <= 2 ? `\\x${code.padStart(2, '0')}` : `\\u${code.padStart(4, '0')}`);
  });
}

export function formatValue(value: Value | undefined, field: Pick<Field, 'style' | 'unit'>): string {
  if (value == null) return noValue;
  if (typeof value === 'string') return visible(value);
  switch (field.style) {
    case 'quantity':
      return formatQuantity(value, field.unit);
    case 'percent':
      return formatPercent(value);
    case 'change':
      return formatChange(value);
    case 'count':
    case 'number':
      return formatNumber(value);
    default:
      return Number.isFinite(value) ? String(value) : noValue;
  }
}

/** "2025-03-01 14:05" for the server's time, which is UTC. */
export function formatDate(time: string | null, { minutes = true } = {}): string {
  return time ? time.slice(0, minutes ? 16 : 10).replace('T', ' ') : noValue;
}

/** "1 run", "1,024 runs". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "Group by" for group_by, "Slow host" for slow-host. */
export function inWords(name: string): string {
  return capitalised(name.replace(/[-_]/g, ' ').replace(/\b(gpu|pop)\b/g, (word) => word.toUpperCase()));
}

/** Evenly spaced ticks in one unit, with the decimals that tell them apart: "1.005 s", "1.010 s". */
export function tickLabels(ticks: readonly number[], unit: string): string[] {
  const largest = Math.max(...ticks.map(Math.abs));
  const [digits = '', ...rest] = formatQuantity(largest, unit).split(' ');
  const ratio = largest / Number(digits.replaceAll(',', '')) || 1;
  const base = unit === 'B' ? 1024 : 1000;
  const scale = base ** Math.round(Math.log(ratio) / Math.log(base));
  const step = Math.abs((ticks[1] ?? 0) - (ticks[0] ?? 0)) / scale || 1;
  const isExact = (decimals: number) => Math.abs(step * 10 ** decimals - Math.round(step * 10 ** decimals)) < 1e-6;
  const least = Math.min(Math.max(0, Math.ceil(-Math.log10(step) - 1e-6)), 12);
  return ticks.map((tick) => [formatFixed(tick / scale, isExact(least) ? least : least + 1), ...rest].join(' '));
}
