// Light or dark, and the colours of styles/tokens.css for what is drawn on a canvas.
import { Cell, useCell } from './cell';

const storageKey = 'perfvault.theme';
const system = matchMedia('(prefers-color-scheme: dark)');

export interface Palette {
  readonly dark: boolean;
  readonly font: string;
  readonly ink: string;
  readonly muted: string;
  readonly other: string;
  readonly grid: string;
  readonly wash: string;
  readonly paper: string;
  readonly accent: string;
  readonly worse: string;
  readonly better: string;
  readonly series: readonly string[];
  readonly activity: Readonly<Record<'working' | 'communication' | 'idle' | 'overhead', string>>;
  /** The stops from least to most. */
  readonly heat: readonly string[];
}

function applyTheme(dark: boolean): Palette {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  const style = getComputedStyle(document.documentElement);
  const read = (name: string) => style.getPropertyValue(`--${name}`).trim();
  // The bundler shortens #ffffff to #fff.
  const colour = (name: string) => read(name).replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3');
  const colours = <Name extends string>(...names: Name[]) =>
    Object.fromEntries(names.map((name) => [name, colour(name)])) as Record<Name, string>;
  const numbered = (name: string, length: number) => Array.from({ length }, (_, index) => colour(`${name}-${index}`));
  return {
    dark,
    font: read('font'),
    ...colours('ink', 'muted', 'other', 'grid', 'wash', 'paper', 'accent', 'worse', 'better'),
    series: numbered('series', 12),
    activity: colours('working', 'communication', 'idle', 'overhead'),
    heat: numbered('heat', 5),
  };
}

const wantsDark = () => (localStorage.getItem(storageKey) ?? (system.matches ? 'dark' : 'light')) === 'dark';
const palette = new Cell(applyTheme(wantsDark()));
system.addEventListener('change', () => palette.set(applyTheme(wantsDark())));

/** Each colour is "#rrggbb". A new object means a new theme. */
export function usePalette(): Palette {
  return useCell(palette);
}

/** Choosing what the system has means following the system again. */
export function toggleTheme(): void {
  const dark = !palette.get().dark;
  if (dark === system.matches) localStorage.removeItem(storageKey);
  else localStorage.setItem(storageKey, dark ? 'dark' : 'light');
  palette.set(applyTheme(dark));
}

export function seriesColour({ series, other }: Palette, index: number): string {
  return series[index % series.length] ?? other;
}

function channels(colour: string): number[] {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/** `from` at 0 and `to` at 1. */
export function mix(from: string, to: string, fraction: number): string {
  const share = fraction > 0 ? Math.min(fraction, 1) : 0;
  const ends = channels(to);
  const levels = channels(from).map((level, index) => Math.round(level + ((ends[index] ?? level) - level) * share));
  return `#${levels.map((level) => level.toString(16).padStart(2, '0')).join('')}`;
}

export function heatColour({ heat, other }: Palette, fraction: number): string {
  if (Number.isNaN(fraction)) return other;
  const position = Math.max(0, Math.min(fraction, 1)) * (heat.length - 1);
  const below = Math.min(Math.floor(position), heat.length - 2);
  return mix(heat[below] ?? other, heat[below + 1] ?? other, position - below);
}

/** Near black or white, whichever reads better on `background`. */
export function textColourOn(background: string): string {
  const [red = 0, green = 0, blue = 0] = channels(background).map((level) => (level / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.23 ? '#1a1a1a' : '#ffffff';
}
