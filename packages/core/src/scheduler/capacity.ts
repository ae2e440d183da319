import { SelectorIndex } from "../cluster/label-index.ts";
import type { ClusterState } from "../cluster/state.ts";
import { HOSTNAME } from "../model/labels.ts";
import type { Node } from "../model/node.ts";
import type { Plain, Volume } from "../model/objects.ts";
import { matches, type Selector } from "../model/selector.ts";
import { sum } from "../util/collections.ts";

type Report = Plain["CSIStorageCapacity"];

const largestIn = (report: Report) => report.maximumVolumeSize ?? report.capacity ?? -1;

const namesNode = (selector: Selector | null | undefined, { name, labels }: Node) =>
  Boolean(
    selector?.some(({ values }) => values.length === 1 && (values[0] === name || values[0] === labels[HOSTNAME])),
  );

/** What CSI drivers report of the storage that is left. Sizes are in thousandths of a byte. */
export class StorageCapacity {
  private readonly reports = new SelectorIndex<Report>();
  private readonly state: ClusterState;
  private localVolumes: SelectorIndex<{ selector: Selector; volume: Volume }> | undefined;

  constructor(state: ClusterState) {
    this.state = state;
    for (const report of state.plain.CSIStorageCapacity.values())
      this.reports.add(report.nodeTopology ?? undefined, report);
  }

  hasRoom(node: Node, storageClass: string, size: number): boolean {
    return this.reportsFor(node).some((each) => each.storageClassName === storageClass && largestIn(each) >= size);
  }

  /** For each class that reports on this node alone: the largest volume that it could give if it held none. */
  whenEmpty(node: Node): Record<string, number> {
    const sizes = new Map<string, number>();
    for (const report of this.reportsFor(node).filter(({ nodeTopology }) => namesNode(nodeTopology, node))) {
      const { storageClassName: name, capacity } = report;
      const largest = largestIn(report);
      // A largest volume below what is left is a limit of the driver's, which more room would not raise.
      const size = largest < (capacity ?? 0) ? largest : largest + this.usedOn(node, name);
      sizes.set(name, Math.max(size, sizes.get(name) ?? 0));
    }
    return Object.fromEntries(sizes);
  }

  private reportsFor({ labels }: Node): Report[] {
    return this.reports.candidates(labels).filter(({ nodeTopology }) => matches(nodeTopology ?? undefined, labels));
  }

  private usedOn(node: Node, storageClass: string): number {
    if (!this.localVolumes) {
      this.localVolumes = new SelectorIndex();
      for (const volume of this.state.plain.PersistentVolume.values()) {
        const selector = volume.spec.nodeAffinity?.required?.[0]?.matchExpressions;
        if (selector) this.localVolumes.add(selector, { selector, volume });
      }
    }
    return sum(this.localVolumes.candidates(node.labels), ({ selector, volume: { spec } }) =>
      spec.storageClassName === storageClass && namesNode(selector, node) ? (spec.capacity?.storage ?? 0) : 0,
    );
  }
}
