import type { Disk } from "../model/shape.ts";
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
  for (const [subject, readOnly] of shape.disks.map(useOf).filter((use) => use !== undefined)) {
    const clashes = (other: ReturnType<typeof useOf>) => other?.[0] === subject && !(readOnly && other[1]);
    checks.push({
      passes: ({ attached }) => !attached.some((pod) => pod.shape.disks.map(useOf).some(clashes)),
      explain: () => ({ code: "volume-conflict", subject, message: `another pod on the node uses ${subject}` }),
    });
  }
  return checks;
};
