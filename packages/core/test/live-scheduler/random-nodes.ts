import { uniqueBy } from "./dice.ts";

export const ZONE = "topology.kubernetes.io/zone";
export const REGION = "topology.kubernetes.io/region";
export const OLD_ZONE = "failure-domain.beta.kubernetes.io/zone";
export const HOST = "kubernetes.io/hostname";
export const ZONES = ["a", "b", "c"];
export const DRIVERS = ["disk.csi.test", "ebs.csi.aws.com", "sized.csi.test"];
export const EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"];

export function randomNode(d, name) {
  const zone = d.pick(...ZONES);
  const zoned = d.chance(0.85);
  const labels = {
    // A hostname label need be neither present, nor the node's name, nor unique.
    [HOST]: d.maybe(0.95, () => (d.chance(0.9) ? name : "n0")),
    [ZONE]: zoned ? zone : undefined,
    "topology.ebs.csi.aws.com/zone": zoned ? zone : undefined,
    [OLD_ZONE]: d.maybe(0.2, () => zone),
    [REGION]: d.maybe(zoned ? 0.8 : 0.3, () => d.pick("east", "east", "west")),
    rack: d.maybe(0.8, () => d.pick("r1", "r2", "r3", "")),
    disk: d.maybe(0.7, () => d.pick("ssd", "hdd")),
    generation: d.maybe(0.8, () => d.pick("1", "3", "05", "10", "new")),
  };
  const allocatable = {
    cpu: d.pick("2", "3500m", "4", "8"),
    memory: d.pick("4Gi", "8G", "16e9", "6291456Ki"),
    pods: d.pick("4", "110", "110", "110", "110"),
    "ephemeral-storage": d.maybe(0.8, () => d.pick("2Gi", "20Gi")),
    "hugepages-2Mi": d.maybe(0.5, () => d.pick("0", "64Mi")),
    "example.com/gpu": d.maybe(0.5, () => d.pick("0", "1", "4")),
  };
  const taint = () => ({ key: d.pick("team", "spot"), value: d.pick("x", "y", undefined), effect: d.pick(...EFFECTS) });
  const taints = d.maybe(0.25, () => uniqueBy(d.times(1, 2, taint), ({ key, effect }) => key + effect));
  const spec = { taints, unschedulable: d.chance(0.08) };
  return { kind: "Node", metadata: { name, labels }, spec, status: { capacity: allocatable, allocatable } };
}

export function nodeTerm(d, nodes, { fields = true } = {}) {
  const expression = () => {
    const [key, values] = d.pick(
      [ZONE, ZONES],
      [ZONE, ZONES],
      ["disk", ["ssd", "hdd"]],
      ["rack", ["r1", "r2", ""]],
      [HOST, nodes],
    );
    return d.pick(
      { key, operator: "In", values: d.some(values) },
      { key, operator: "In", values: d.some(values) },
      { key, operator: "NotIn", values: d.some(values) },
      { key, operator: d.pick("Exists", "Exists", "DoesNotExist") },
      { key: "generation", operator: d.pick("Gt", "Lt"), values: [d.pick("2", "5", "03", "9", "2", "5", "x")] },
    );
  };
  if (d.chance(0.04)) return {};
  const field = () => ({ key: "metadata.name", operator: d.pick("In", "NotIn"), values: [d.pick(...nodes, "absent")] });
  const matchFields = d.maybe(fields ? 0.25 : 0, () => d.times(1, d.pick(1, 1, 2), field));
  return { matchFields, matchExpressions: d.times(matchFields ? 0 : 1, d.pick(1, 2), expression) };
}
