import { useLayoutEffect, useState } from 'preact/hooks';

/** A value outside the tree of components, which redraws those that use it. */
export class Cell<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(private value: T) {}

  get(): T {
    return this.value;
  }

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Returns the function that stops listening. */
  listen(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useCell<T>(cell: Cell<T>): T {
  const [, setSeen] = useState(cell.get());
  useLayoutEffect(() => {
    setSeen(cell.get());
    return cell.listen(setSeen);
  }, [cell]);
  return cell.get();
}
