import type { Disk } from "../../model/shape.ts";
import type { Check, Prepare } from "./check.ts";

/** The disk's name and whether it is only read, for the kinds that two pods on a node cannot both write. */
function useOf({ awsElasticBlockStore: ebs, gcePersistentDisk: pd, iscsi, rbd }: Disk): [string, boolean] | undefined {
  if (ebs) return [`EBS volume ${ebs.volumeID}`, false];
  if (pd) return [`persistent disk ${pd.pdName}`, Boolean(pd.readOnly)];
  if (iscsi) return [`iSCSI target ${iscsi.iqn}`, Boolean(iscsi.readOnly)];
  return rbd ? [`RBD image ${rbd.pool ?? "rbd"}/${rbd.image}`, Boolean(rbd.readOnly)] : undefined;
}

export const volumeRestrictions: Prepare = ({ shape }, { storage }) => {
  const checks: Check[] = [];
  for (const subject of shape.claims) {
    const state = storage.claim(subject);
    if (state.is === "unusable" || !state.claim.spec.accessModes?.includes("ReadWriteOncePod")) continue;
    checks.push({
      passes: () => storage.users(subject) === 0,
      explain: () => ({
        code: "claim-in-use",
        subject,
        message: `another pod uses the ReadWriteOncePod claim ${subject}`,
      }),
    });
  }
  for (const disk of shape.disks) {
    const [subject, readOnly] = useOf(disk) ?? [];
    if (!subject) continue;
    const clashes = (other: Disk) => {
      const [name, alsoReadOnly] = useOf(other) ?? [];
      const sameCluster = !disk.rbd || disk.rbd.monitors?.some((monitor) => other.rbd?.monitors?.includes(monitor));
      return name === subject && sameCluster && !(readOnly && alsoReadOnly);
    };
    checks.push({
      passes: ({ attached }) => !attached.some((pod) => pod.shape.disks.some(clashes)),
      explain: () => ({ code: "volume-conflict", subject, message: `another pod on the node uses ${subject}` }),
    });
  }
  return checks;
};
