// The planner is pure, so a stage whose inputs stand need not run again. Time is the one input that never stands; a
// `Moment` says until when that makes no difference.

import type { NodeGroup } from "../api/provider.ts";
import { type Group, isOutdated } from "../groups/group.ts";
import { isSame } from "../util/immutable.ts";
import type { Moment } from "../util/moment.ts";
import type { Situation } from "./observe.ts";

interface Kept<Result> {
  readonly result: Result;
  readonly inputs: unknown;
  readonly settings: Situation["settings"];
  readonly groups: readonly Group[];
  readonly time: Moment;
  readonly until: number;
  readonly outdated: readonly boolean[];
}

function standsFor({ source, readAt }: Group, reading: NodeGroup | undefined): reading is NodeGroup {
  const isWithin = reading && reading.readAt >= readAt.stamp && reading.readAt < readAt.holdsUntil;
  return Boolean(isWithin) && isSame({ ...source, readAt: 0 }, { ...reading, readAt: 0 });
}

/** What one stage found in an earlier pass. `inputs` copies, as plain data, all that it read but settings, groups and time. */
export class Earlier<Result> {
  private kept: Kept<Result> | undefined;

  keep(
    { settings, now }: Situation,
    inputs: () => unknown,
    result: Result,
    groups: readonly Group[],
    time: Moment,
  ): void {
    const until = time.holdsUntil;
    const outdated = groups.map(({ source }) => isOutdated(source, now, settings));
    this.kept = until > now ? { result, inputs: inputs(), settings, groups, time, until, outdated } : undefined;
  }

  forget(): void {
    this.kept = undefined;
  }

  /** The result, brought forward to the present, if it would be found again. Otherwise it is forgotten. */
  take({ settings, now, groups: listed }: Situation, inputs: () => unknown): Result | undefined {
    const { kept } = this;
    this.forget();
    if (!kept || now < kept.time.stamp || now >= kept.until || listed.length !== kept.groups.length) return undefined;
    if (!isSame(kept.inputs, inputs()) || !isSame(kept.settings, settings)) return undefined;
    const byName = new Map(listed.map((group) => [group.name, group]));
    const readings: [Group, NodeGroup][] = [];
    for (const [at, group] of kept.groups.entries()) {
      const reading = byName.get(group.name);
      if (!standsFor(group, reading) || isOutdated(reading, now, settings) !== kept.outdated[at]) return undefined;
      readings.push([group, reading]);
    }
    for (const [group, source] of readings) Object.assign(group, { source }).readAt.advanceTo(source.readAt);
    kept.time.advanceTo(now);
    this.kept = kept;
    return kept.result;
  }
}
