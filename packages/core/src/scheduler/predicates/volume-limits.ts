import type { Volume } from "../../model/objects.ts";
import type { Disk, Shape } from "../../model/shape.ts";
import { groupBy, own } from "../../util/collections.ts";
import type { Sandbox } from "../sandbox.ts";
import type { SimulatedNode } from "../simulated-node.ts";
import { classOf, volumeLimitsOf } from "../storage.ts";
import type { Check, Prepare } from "./check.ts";

type Attachment = readonly [driver: string, handle: string];

/** The CSI drivers that have taken over the in-tree provisioners. */
const MIGRATED = {
  "kubernetes.io/aws-ebs": "ebs.csi.aws.com",
  "kubernetes.io/gce-pd": "pd.csi.storage.gke.io",
  "kubernetes.io/azure-disk": "disk.csi.azure.com",
  "kubernetes.io/cinder": "cinder.csi.openstack.org",
};

function ofDisk({ awsElasticBlockStore: ebs, gcePersistentDisk: pd, azureDisk, cinder }: Disk): Attachment | undefined {
  if (ebs) return [MIGRATED["kubernetes.io/aws-ebs"], ebs.volumeID.replace(/^.*\//, "")];
  if (pd) return [MIGRATED["kubernetes.io/gce-pd"], pd.pdName];
  if (azureDisk) return [MIGRATED["kubernetes.io/azure-disk"], azureDisk.diskURI];
  return cinder ? [MIGRATED["kubernetes.io/cinder"], cinder.volumeID] : undefined;
}

const ofVolume = ({ spec }: Volume): Attachment | undefined =>
  spec.csi ? [spec.csi.driver, spec.csi.volumeHandle] : ofDisk(spec);

/** The volumes that such a pod attaches. A claim without a volume counts under its class's provisioner. */
export function attachmentsOf(shape: Shape, { storage, state: { plain } }: Sandbox): Attachment[] {
  const ofClaim = (key: string): Attachment | undefined => {
    const claim = storage.claimObject(key);
    const volume = plain.PersistentVolume.get(claim?.spec.volumeName ?? "");
    if (volume) return ofVolume(volume);
    const provisioner = claim && plain.StorageClass.get(classOf(claim))?.provisioner;
    return provisioner ? [own(MIGRATED, provisioner) ?? provisioner, `claim ${key}`] : undefined;
  };
  return [...shape.claims.map(ofClaim), ...shape.disks.map(ofDisk)].filter((attachment) => attachment !== undefined);
}

export const volumeLimits: Prepare = ({ shape }, sandbox) => {
  if (shape.claims.length + shape.disks.length === 0) return [];
  return [...groupBy(attachmentsOf(shape, sandbox), ([driver]) => driver)].map(([driver, mine]): Check => {
    const limitOn = (simNode: SimulatedNode) =>
      own(simNode.volumeLimits ?? volumeLimitsOf(sandbox.state, simNode.node.name), driver);
    /** The number of volumes with this pod's, or 0 if it adds none. */
    const neededOn = ({ attached, node }: SimulatedNode) => {
      const theirs = attached.flatMap((pod) => attachmentsOf(pod.shape, sandbox));
      const handles = new Set(theirs.filter(([d]) => d === driver).map(([, handle]) => handle));
      const added = new Set(mine.map(([, handle]) => handle).filter((handle) => !handles.has(handle)));
      for (const { spec } of sandbox.storage.attachedTo(node.name)) {
        if (spec.csi?.driver === driver) handles.add(spec.csi.volumeHandle);
      }
      sandbox.meter.spent += attached.length;
      return added.size && handles.size + added.size;
    };
    return {
      passes(simNode) {
        const limit = limitOn(simNode);
        return limit === undefined || neededOn(simNode) <= limit;
      },
      explain(simNode) {
        const [wanted, found] = [String(neededOn(simNode)), String(limitOn(simNode))];
        const message = `the node would have ${wanted} volumes of ${driver}, and allows ${found}`;
        return { code: "volume-limit", subject: driver, wanted, found, message };
      },
    };
  });
};
