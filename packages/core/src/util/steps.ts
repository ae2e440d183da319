/** Work that pauses now and then, so that a loop can yield to its host. Pausing never changes the result. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** Runs work to its end without pausing. */
export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** The work in one step: a few milliseconds' worth. */
const STEP = 6000;

/** Counts work in units of about one filter check, so that bounds on work do not depend on the clock. */
export class Meter {
  spent = 0;
  private pausedAt = 0;

  /** Counts `work`, and says whether a step is full. */
  due(work = 0): boolean {
    this.spent += work;
    if (this.spent - this.pausedAt < STEP) return false;
    this.pausedAt = this.spent;
    return true;
  }
}

/** `map` for items that cost `work` each. */
export function* mapInSteps<From, To>(
  items: Iterable<From>,
  meter: Meter,
  work: number,
  map: (item: From) => To,
): Steps<To[]> {
  const mapped: To[] = [];
  for (const item of items) {
    mapped.push(map(item));
    if (meter.due(work)) yield;
  }
  return mapped;
}
