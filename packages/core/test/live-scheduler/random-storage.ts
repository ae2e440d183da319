import { DRIVERS, HOST, nodeTerm, OLD_ZONE, REGION, ZONE, ZONES } from "./random-nodes.ts";

const IN_TREE_EBS = "kubernetes.io/aws-ebs";
const size = (d) => d.pick("1Gi", "1Gi", "5Gi", "20Gi");

/** Classes, drivers, volumes and attachments, and a way to add claims in every state. */
export function randomStorage(d, nodeObjects) {
  const nodes = nodeObjects.map(({ metadata }) => metadata.name);
  const objects = [];
  const add = (object) => objects[objects.push(object) - 1];
  let count = 0;

  const topology = () => ({
    matchLabelExpressions: [
      { key: ZONE, values: d.some(ZONES) },
      ...d.times(0, 1, () => ({ key: "disk", values: d.some(["ssd", "hdd"]) })),
    ],
  });
  const storageClass = (name, provisioner, volumeBindingMode = "WaitForFirstConsumer") => {
    const second = { matchLabelExpressions: [{ key: "rack", values: ["r1"] }] };
    const allowedTopologies = d.maybe(0.5, () => [topology(), ...d.times(0, 1, () => second)]);
    add({ kind: "StorageClass", metadata: { name }, provisioner, volumeBindingMode, allowedTopologies });
  };
  storageClass("late", DRIVERS[0]);
  storageClass("in-tree", IN_TREE_EBS);
  storageClass("sized", DRIVERS[2]);
  storageClass("local", "kubernetes.io/no-provisioner");
  storageClass("immediate", DRIVERS[0], "Immediate");
  add({ kind: "CSIDriver", metadata: { name: DRIVERS[2] }, spec: { storageCapacity: d.chance(0.85) } });
  if (d.chance(0.5))
    add({ kind: "CSIDriver", metadata: { name: DRIVERS[0] }, spec: { storageCapacity: d.chance(0.2) } });
  d.times(1, 5, (i) =>
    add({
      kind: "CSIStorageCapacity",
      metadata: { name: `capacity-${i}`, namespace: d.pick("default", "red") },
      storageClassName: d.pick("sized", "sized", "sized", "late"),
      nodeTopology: d.pick(
        undefined,
        {},
        { matchLabels: { [ZONE]: d.pick(...ZONES) } },
        { matchLabels: { disk: "ssd" } },
      ),
      capacity: d.maybe(0.9, () => size(d)),
      maximumVolumeSize: d.maybe(0.3, () => size(d)),
    }),
  );
  for (const {
    metadata: { name, labels },
  } of nodeObjects.filter(() => d.chance(0.8))) {
    const drivers = DRIVERS.filter(() => d.chance(0.8)).map((driver) => ({
      name: driver,
      nodeID: name,
      allocatable: d.maybe(0.85, () => ({ count: d.int(0, 4) })),
    }));
    // On such a node the scheduler looks for an in-tree volume's zone in the driver's own label, which core takes to
    // repeat the node's zone, as it does wherever the driver runs.
    const annotations = d.maybe(labels[ZONE] ? 0.7 : 0, () => ({
      "storage.alpha.kubernetes.io/migrated-plugins": IN_TREE_EBS,
    }));
    add({ kind: "CSINode", metadata: { name, annotations }, spec: { drivers } });
  }

  function volume(fields, phase) {
    const name = `pv-${count++}`;
    const zones = () => d.some(ZONES).join("__");
    const labels = {
      tier: d.maybe(0.5, () => d.pick("gold", "tin")),
      ...d.maybe(0.25, () =>
        d.pick({ [ZONE]: zones() }, { [OLD_ZONE]: zones() }, { [REGION]: d.pick("east", "west") }),
      ),
    };
    const csi = { csi: { driver: d.pick(...DRIVERS), volumeHandle: d.chance(0.15) ? "vol-1" : name } };
    const source = d.pick(
      csi,
      csi,
      csi,
      { awsElasticBlockStore: { volumeID: `vol-${count}` } },
      { nfs: { server: "nfs", path: "/" } },
    );
    const onHost = { matchExpressions: [{ key: HOST, operator: "In", values: d.some(nodes) }] };
    const terms = () => d.times(1, 2, () => (d.chance(0.3) ? onHost : nodeTerm(d, nodes, { fields: d.chance(0.3) })));
    const nodeAffinity = d.maybe(fields.storageClassName === "local" ? 0.85 : 0.35, () => ({
      required: { nodeSelectorTerms: terms() },
    }));
    const spec = { capacity: { storage: size(d) }, accessModes: ["ReadWriteOnce"], nodeAffinity, ...source, ...fields };
    if (d.chance(0.15)) {
      const attachment = {
        attacher: source.csi?.driver ?? DRIVERS[1],
        nodeName: d.pick(...nodes),
        source: { persistentVolumeName: name },
      };
      add({ kind: "VolumeAttachment", metadata: { name }, spec: attachment });
    }
    return add({ kind: "PersistentVolume", metadata: { name, labels }, spec, later: { status: { phase } } });
  }
  d.times(3, 9, () => {
    const fields = {
      storageClassName: d.pick("local", "local", "local", "late"),
      accessModes: d.pick(["ReadWriteOnce"], ["ReadWriteOnce", "ReadWriteMany"], ["ReadWriteOnce"], ["ReadOnlyMany"]),
      volumeMode: d.maybe(0.1, () => "Block"),
      claimRef: d.maybe(0.1, () => ({ namespace: "default", name: "someone-else" })),
    };
    const made = volume(fields, d.chance(0.9) ? "Available" : "Released");
    made.later.terminating = d.chance(0.07);
  });

  const claims = [];
  function claim(namespace, name = `claim-${count++}`) {
    const metadata = { name, namespace, annotations: {} };
    const accessModes = [
      d.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"),
    ];
    const spec = { accessModes, resources: { requests: { storage: size(d) } } };
    const later = { terminating: d.chance(0.03) };
    if (d.chance(0.5)) {
      spec.storageClassName = d.pick("late", "immediate", "");
      const bound = () => volume({ storageClassName: spec.storageClassName, claimRef: { namespace, name } }, "Bound");
      spec.volumeName = d.chance(0.96) ? bound().metadata.name : "absent";
      if (d.chance(0.95)) metadata.annotations["pv.kubernetes.io/bind-completed"] = "yes";
      later.status = { phase: d.chance(0.97) ? "Bound" : "Lost" };
    } else {
      const className = d.chance(0.9)
        ? d.pick("late", "local", "local", "sized", "in-tree")
        : d.pick("immediate", "absent", "", undefined);
      if (className && d.chance(0.1)) metadata.annotations["volume.beta.kubernetes.io/storage-class"] = className;
      else spec.storageClassName = className;
      spec.selector = d.maybe(0.15, () => ({ matchLabels: { tier: "gold" } }));
      spec.volumeMode = d.maybe(0.07, () => "Block");
      if (d.chance(0.15)) metadata.annotations["volume.kubernetes.io/selected-node"] = d.pick(...nodes, "absent");
      if (className && d.chance(0.12))
        volume({ storageClassName: className, claimRef: { namespace, name } }, "Available");
    }
    return add({ kind: "PersistentVolumeClaim", metadata, spec, later });
  }

  /** One volume of a pod. */
  function podVolume(namespace, pod, name, isBound) {
    if (d.chance(0.15)) {
      const readOnly = d.chance(0.5);
      return d.pick(
        { name, awsElasticBlockStore: { volumeID: d.pick("vol-1", "vol-2"), readOnly } },
        { name, gcePersistentDisk: { pdName: "pd", readOnly } },
        {
          name,
          iscsi: { targetPortal: d.pick("p1", "p2"), iqn: "iqn.2001-04.com.example:a", lun: d.int(0, 1), readOnly },
        },
        { name, rbd: { monitors: d.some(["m1", "m2"]), image: "image", pool: d.pick("rbd", "other"), readOnly } },
        { name, csi: { driver: DRIVERS[0] } },
      );
    }
    if (d.chance(0.15)) {
      // No pod is ever bound with another's claim, and one that was would make the scheduler fail on every other pod.
      if (d.chance(0.9)) claim(namespace, `${pod}-${name}`).later.owner = d.chance(0.85) || isBound ? pod : undefined;
      const spec = {
        accessModes: ["ReadWriteOnce"],
        storageClassName: "late",
        resources: { requests: { storage: "1Gi" } },
      };
      return { name, ephemeral: { volumeClaimTemplate: { spec } } };
    }
    const existing = claims.filter(({ metadata }) => metadata.namespace === namespace);
    const chosen = existing.length && d.chance(0.5) ? d.pick(...existing) : claims[claims.push(claim(namespace)) - 1];
    return { name, persistentVolumeClaim: { claimName: d.chance(0.98) ? chosen.metadata.name : "absent" } };
  }
  return { objects, podVolume };
}
