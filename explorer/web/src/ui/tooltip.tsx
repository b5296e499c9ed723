import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

const gap = 14;

/** Stands beside a point of the window, such as an event's clientX and clientY, and stays inside the window. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    const { offsetWidth, offsetHeight, style } = box.current;
    const beside = (at: number, size: number, room: number) => (at + gap + size < room ? at + gap : Math.max(0, at - gap - size));
    const { clientWidth, clientHeight } = document.documentElement;
    style.transform = `translate(${beside(x, offsetWidth, clientWidth)}px, ${beside(y, offsetHeight, clientHeight)}px)`;
  });
  return (
    <div ref={box} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}

/** Names and their values, in two columns. */
export function Facts({ facts }: { facts: readonly (readonly [string, ComponentChildren])[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
