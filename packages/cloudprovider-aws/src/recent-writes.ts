import type { Clock } from "@bellows/core";
import type { Group } from "./group.ts";

/** How long a read is suspected of predating a write. AWS publishes no bound. */
export const STALE_READ_MS = 60_000;

/** `unsure`: the reply was lost. `done`: AWS accepted it. `seen`: a read has shown it, or something later. */
type Progress = "unsure" | "done" | "seen";

interface Write {
  group: string;
  at: number;
  progress: Progress;
  resize?: { from: number; to: number };
  launched?: { id: string; zone: string | undefined };
  terminated?: string;
}

/** The provider's writes of the last minute, which AWS's reads may not show yet. */
export class RecentWrites {
  readonly #clock: Clock;
  #writes: Write[] = [];
  #firstReadAt: number | undefined;
  /** Whether this provider has been asked to write. Until then, listing changes nothing. */
  acting = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(write: Omit<Write, "at">) {
    this.#writes.push({ ...write, at: this.#clock.now() });
  }

  /** Whether reads may still predate the writes of an earlier process. */
  justStarted = () => this.#clock.now() - (this.#firstReadAt ?? this.#clock.now()) < STALE_READ_MS;

  /** Whether a request to terminate the instance was sent lately, and its reply lost. */
  mayBeTerminated = (group: string, id: string) =>
    this.#of(group).some((write) => write.terminated === id && write.progress === "unsure");

  /** Corrects a group that was just read. */
  layOver(group: Group): Group {
    this.#firstReadAt ??= group.readAt;
    const writes = this.#of(group.name);
    for (const write of writes) {
      const { launched, terminated } = write;
      const member = group.members.find(({ id }) => id === (launched?.id ?? terminated));
      if (launched && member) write.progress = "seen";
      else if (launched && write.progress === "done") {
        group.members.push({ ...launched, lifecycle: "Pending", state: "starting", protected: false });
      } else if (terminated && member && write.progress !== "unsure") {
        Object.assign(member, { lifecycle: "Terminating", state: "stopping" });
      } else if (terminated && member?.state === "stopping") write.progress = "seen";
    }
    this.#layOverSize(group, writes);
    return group;
  }

  #layOverSize(group: Group, writes: Write[]) {
    const resizes = writes.flatMap((write) => (write.resize ? [{ write, ...write.resize }] : []));
    const read = group.desired;
    const unseen = resizes.filter(({ write }) => write.progress === "done");
    const last = unseen.at(-1);
    if (last && read !== last.to && unseen.some(({ from }) => from === read)) group.desired = last.to;
    else for (const { write } of unseen) write.progress = "seen";

    // A lower size than ours may be a person's doing or an old replica's. It is reported, but never written back.
    const sure = resizes.findLastIndex(({ write }) => write.progress !== "unsure");
    const possible = [resizes[sure]?.to ?? resizes[0]?.from ?? 0, ...resizes.slice(sure + 1).map(({ to }) => to)];
    if (Math.max(...possible) > group.desired) group.perhapsDesired = Math.max(...possible);
  }

  #of(group: string): Write[] {
    const oldest = this.#clock.now() - STALE_READ_MS;
    if ((this.#writes[0]?.at ?? Infinity) <= oldest) this.#writes = this.#writes.filter(({ at }) => at > oldest);
    return this.#writes.filter((write) => write.group === group);
  }
}
