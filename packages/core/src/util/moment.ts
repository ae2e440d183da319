/**
 * A time that notes for how long the answers it has given will hold. Work that only asks it questions would come to the
 * same result at any time until then, and so need not be done again. Work that reads `exact` holds for no later time.
 */
export class Moment {
  private at: number;
  private until = Infinity;

  constructor(at: number) {
    this.at = at;
  }

  get exact(): number {
    this.until = -Infinity;
    return this.at;
  }

  /** The time, for a record that `restamp` keeps up to date, and that nothing else depends on. */
  get stamp(): number {
    return this.at;
  }

  /** The first time at which an answer might differ. */
  get holdsUntil(): number {
    return this.until;
  }

  hasReached(time: number): boolean {
    if (this.at < time) this.expireAt(time);
    return this.at >= time;
  }

  isAfter(time: number): boolean {
    if (this.at <= time) this.expireAt(time);
    return this.at > time;
  }

  expireAt(time: number): void {
    if (time < this.until) this.until = time;
  }

  advanceTo(later: number): void {
    this.at = later;
  }
}
