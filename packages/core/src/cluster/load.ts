import { isDaemon, isMirror, isWorkload, type Pod } from "../model/pod.ts";
import { addInto, type Vector } from "../model/resources.ts";
import { attaches } from "../model/shape.ts";

const NONE: readonly Pod[] = [];
const without = (pods: readonly Pod[], pod: Pod) => pods.filter((other) => other !== pod);

/** The unfinished pods on one node, with a summary that follows each change, so that a quiet pass reads few pods. */
export class Load {
  private readonly all: Pod[] = [];
  private readonly total: Vector = [0, 0, 0];
  /** How many have the lowest priority. */
  private lowest = 0;
  lowestPriority = Infinity;
  /** Those with host ports or volumes. */
  attached = NONE;
  /** Those that are not workloads: DaemonSet, mirror and terminating pods. */
  others = NONE;
  /** What passes have worked out from the pods, until those change. */
  notes: { sorted?: readonly Pod[]; deletionCost?: number | "none" } | undefined = undefined;
  /** Counts its changes. */
  revision = 0;

  /** In no particular order. */
  get pods(): readonly Pod[] {
    return this.all;
  }

  get used(): Readonly<Vector> {
    return this.total;
  }

  get workloads(): number {
    return this.all.length - this.others.length;
  }

  add(pod: Pod): void {
    this.all.push(pod);
    this.changed(pod, 1);
    this.rank(pod);
    if (attaches(pod.shape)) this.attached = [...this.attached, pod];
    if (!isWorkload(pod)) this.others = [...this.others, pod];
  }

  remove(pod: Pod): void {
    this.all.splice(this.all.indexOf(pod), 1);
    this.changed(pod, -1);
    if (attaches(pod.shape)) this.attached = without(this.attached, pod);
    if (!isWorkload(pod)) this.others = without(this.others, pod);
    if (pod.shape.priority !== this.lowestPriority || --this.lowest > 0) return;
    this.lowestPriority = Infinity;
    for (const other of this.all) this.rank(other);
  }

  private changed({ shape }: Pod, by: 1 | -1): void {
    this.notes = undefined;
    this.revision++;
    // Sums this large were rounded, and taking a pod off would leave a trace of it.
    if (by === 1 || this.total.every(Number.isSafeInteger)) return void addInto(this.total, shape.need, by);
    this.total.fill(0);
    for (const pod of this.all) addInto(this.total, pod.shape.need);
  }

  private rank({ shape: { priority } }: Pod): void {
    if (priority < this.lowestPriority) [this.lowestPriority, this.lowest] = [priority, 1];
    else if (priority === this.lowestPriority) this.lowest++;
  }
}

/** Of a node that has no pod, and never will. */
export const NO_LOAD = new Load();

/** Whether a pod that is terminating is still waited for. */
export const isLeavingInTime = (pod: Pod, now: number): boolean =>
  pod.deletionAt !== undefined && now < pod.deletionAt + OVERDUE_MS && !isDaemon(pod) && !isMirror(pod);

/** How long after its grace period a pod counts as stuck: time for the kubelet to kill it and report back. */
export const OVERDUE_MS = 30_000;
