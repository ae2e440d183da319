/** Shares equal values for as long as something else holds them, so that a workload that is gone leaves nothing. */
export class Interner<T extends object> {
  private readonly values = new Map<string, WeakRef<T>>();
  private sweeper = this.values.entries();

  share(key: string, make: () => T): T {
    let value = this.values.get(key)?.deref();
    if (value) return value;
    value = make();
    this.values.set(key, new WeakRef(value));
    this.sweep();
    return value;
  }

  /** Looks at a few entries for each new one, which keeps the dead ones few without ever pausing for long. */
  private sweep(): void {
    for (let looked = 0; looked < 3; looked++) {
      const { done, value } = this.sweeper.next();
      if (done) this.sweeper = this.values.entries();
      else if (!value[1].deref()) this.values.delete(value[0]);
    }
  }
}
