import { isSame } from "./immutable.ts";

interface Entry {
  readonly inputs: readonly unknown[];
  readonly result: unknown;
}

/** Results that one pass leaves to the next. A result that a pass does not ask for is dropped. */
export class Memo {
  private earlier = new Map<string, Entry>();
  private current = new Map<string, Entry>();

  beginPass(): void {
    this.earlier = this.current;
    this.current = new Map();
  }

  /**
   * What `work` gives, which must depend on `inputs` alone. It is reused while they stay equal. Neither they nor the
   * result may be changed afterwards.
   */
  of<T>(key: string, inputs: readonly unknown[], work: () => T): T {
    const known = this.current.get(key) ?? this.earlier.get(key);
    const entry = { inputs, result: known && isSame(known.inputs, inputs) ? known.result : work() };
    this.current.set(key, entry);
    return entry.result as T;
  }
}
