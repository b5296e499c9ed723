import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { usePalette } from '../core/theme';
import type { Sheet } from './paint';

/** Draws in CSS pixels, again whenever `draw` is another function. */
export function Canvas({ width, height, label, draw }: { width: number; height: number; label?: string; draw: (sheet: Sheet) => void }): JSX.Element {
  const element = useRef<HTMLCanvasElement>(null);
  const palette = usePalette();
  useLayoutEffect(() => {
    const context = element.current?.getContext('2d');
    if (!context || width <= 0 || height <= 0) return;
    Object.assign(context.canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
    context.scale(context.canvas.width / width, context.canvas.height / height);
    context.textBaseline = 'middle';
    draw({ context, width, height, palette });
  }, [width, height, palette, draw]);
  return <canvas ref={element} role={label ? 'img' : undefined} aria-label={label} aria-hidden={!label} style={{ width, height }} />;
}
