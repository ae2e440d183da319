import { createHash } from "node:crypto";
import type { NodeGroup, NodeTemplate } from "@bellows/core";
import { LRUCache } from "lru-cache";
import { spotShare } from "../group.ts";
import { type Amount, allocatableOf, isArm, type Machine, volumeLimitOf } from "./allocatable.ts";
import type { Blueprint } from "./blueprint.ts";
import { UNCERTAIN_RESOURCES } from "./devices.ts";
import { familyOf, type Identity, identityOf, kubeletOf, TAG_SOURCE } from "./identity.ts";
import type { InstanceTypes } from "./instance-types.ts";
import { readTemplateTags, TEMPLATE_TAG, type TemplateTags } from "./tags.ts";

const EBS_DRIVER = "ebs.csi.aws.com";
const NONE: Amount = { amount: 0, source: "an instance type that has none" };

/** What is known of a group's next node. */
export interface NewNode {
  template: NodeTemplate;
  /** The instance types that it may have. */
  types: string[];
  capacityType: "on-demand" | "spot";
  /** Absent while the launch settings cannot be read. */
  revision?: string;
  options: NonNullable<NodeGroup["options"]>;
  warnings: string[];
}

/** One node that the group may launch. It has no sizes if its instance type is not known. */
interface Variant extends Identity {
  allocatable: Map<string, Amount>;
  volumeLimit?: Amount;
}

const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

/** The node group's tags win: EKS does not copy them to the Auto Scaling group. */
const tagsOf = ({ group, nodegroup }: Blueprint) =>
  [...new Map([...group.tags, ...Object.entries(nodegroup?.tags ?? {})])]
    .filter(([key]) => key.startsWith(TEMPLATE_TAG))
    .sort(([a], [b]) => (a < b ? -1 : 1));

/** Builds templates, and keeps each until something that it was built from changes. */
export class Templates {
  readonly #built = new LRUCache<string, NewNode>({ max: 5000 });

  of(blueprint: Blueprint, types: InstanceTypes, typeProblem: string | undefined): NewNode {
    const { group, launches, nodegroup, managed, region, zoneIds } = blueprint;
    const key = digest([
      [group.name, group.zones, spotShare(group), tagsOf(blueprint), managed, region, zoneIds, typeProblem],
      { ...nodegroup, scalingConfig: undefined, modifiedAt: undefined },
      launches.map(({ settings, image, requirements, types: names }) => [
        [settings?.id, settings?.instanceType, image?.id, requirements],
        names.map((name) => [name, Boolean(types.get(name)), types.isAbsent(name)]),
      ]),
    ]);
    const node = this.#built.get(key) ?? build(blueprint, types, typeProblem);
    this.#built.set(key, node);
    return structuredClone(node);
  }
}

function build(blueprint: Blueprint, types: InstanceTypes, typeProblem: string | undefined): NewNode {
  const { group, launches, nodegroup } = blueprint;
  const tagWarnings: string[] = [];
  const tags = readTemplateTags(tagsOf(blueprint), tagWarnings);
  const warnings = new Set(tagWarnings);
  const names = [...new Set(launches.flatMap((launch) => launch.types))];
  const absent = names.filter(types.isAbsent);
  if (absent.length > 0) warnings.add(`This region has no instance type ${absent.join(", ")}.`);
  const possible = names.filter((name) => !types.isAbsent(name));
  if (typeProblem && !possible.every(types.get)) warnings.add(typeProblem);

  const variants = launches.flatMap((launch): Variant[] => {
    const identity = identityOf(launch, blueprint, tags, warnings);
    const family = familyOf(launch, blueprint);
    const own = launch.types.filter((name) => !types.isAbsent(name));
    // A type that the region lacks is never launched, so it has no say.
    if (own.length < launch.types.length && own.length === 0 && possible.length > 0) return [];
    return (own.length > 0 ? own : [undefined]).map((name) => {
      const type = name ? types.get(name) : undefined;
      const machine: Machine | undefined = type && { type, launch, kubelet: kubeletOf(launch), family, nodegroup };
      const labels: Identity["labels"] = new Map();
      const source = `instance type ${name}`;
      labels.set("kubernetes.io/os", { value: family === "windows" ? family : "linux", source: "the image" });
      if (type) labels.set("kubernetes.io/arch", { value: isArm(type) ? "arm64" : "amd64", source });
      if (name) labels.set("node.kubernetes.io/instance-type", { value: name, source });
      return {
        ...identity,
        labels: new Map([...labels, ...identity.labels]),
        allocatable: machine ? allocatableOf(machine, warnings) : new Map(),
        volumeLimit: machine && volumeLimitOf(machine),
      };
    });
  });

  const spot =
    nodegroup?.capacityType === "SPOT" ||
    spotShare(group) === "all" ||
    launches.every(({ settings }) => settings?.spot);
  return {
    template: commonTemplate(variants, blueprint, tags),
    types: possible,
    capacityType: spot ? "spot" : "on-demand",
    revision: revisionOf(blueprint),
    options: tags.options,
    warnings: [...warnings],
  };
}

/** A hash of the configuration, not of what was derived from it, so that it holds across releases. */
function revisionOf(blueprint: Blueprint): string | undefined {
  const { launches, nodegroup, managed } = blueprint;
  if (launches.some(({ settings }) => !settings) || (managed && !nodegroup)) return undefined;
  return digest([
    launches.map(({ settings, requirements, types }) => [settings?.id, requirements ?? types]),
    blueprint.group.listed.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.map(({ ImageId }) => ImageId),
    Object.entries(nodegroup?.labels ?? {}).sort(),
    nodegroup?.taints?.map(({ key, value, effect }) => `${key}=${value}:${effect}`).sort(),
    tagsOf(blueprint).filter(([key]) => !key.includes("/autoscaling-options/")),
    // Any other image is part of its launch template version.
    ...launches.flatMap(({ settings, imageId }) => (settings?.imageIsAlias && imageId) || []),
  ]);
}

/** The least of the amounts; none if any is missing. */
const least = (amounts: (Amount | undefined)[]) =>
  amounts.reduce((low, next) => low && next && (next.amount < low.amount ? next : low));

function spell(resource: string, amount: number): string {
  if (resource === "cpu") return `${amount}m`;
  return amount > 0 && amount % 2 ** 20 === 0 ? `${amount / 2 ** 20}Mi` : String(amount);
}

/** What holds whichever variant AWS launches: the labels of all, the taints of any, and the least of each resource. */
function commonTemplate(variants: Variant[], { group, region, zoneIds }: Blueprint, tags: TemplateTags): NodeTemplate {
  const sources = new Map<string, string>();
  const labels = new Map<string, string>();
  for (const [key, { value, source }] of variants[0]?.labels ?? []) {
    if (!variants.every((variant) => variant.labels.get(key)?.value === value)) continue;
    labels.set(key, value);
    sources.set(`label:${key}`, source);
  }
  if (region) {
    labels.set("topology.kubernetes.io/region", region);
    sources.set("label:topology.kubernetes.io/region", "the group's region");
  }
  const zoneLabels = group.zones.map((zone) => {
    const id = zoneIds[zone];
    const own = { [`topology.${EBS_DRIVER}/zone`]: zone, ...(id && { "topology.k8s.aws/zone-id": id }) };
    for (const key of Object.keys(own)) sources.set(`label:${key}`, "the zone");
    return [zone, own];
  });
  // A tag that was copied from one zone's node does not hold for the others.
  for (const key of ["topology.kubernetes.io/zone", ...Object.keys(zoneLabels[0]?.[1] ?? {})]) labels.delete(key);
  sources.delete("label:topology.kubernetes.io/zone");

  const taints = [...new Map(variants.flatMap((variant) => [...variant.taints])).values()];
  for (const { taint, source } of taints) sources.set(`taint:${taint.key}`, source);

  const allocatable = new Map<string, string>();
  const names = new Set([...variants.flatMap((variant) => [...variant.allocatable.keys()]), ...tags.resources.keys()]);
  let mixedSizes = false;
  for (const name of names) {
    // A device that only some types have is stated as 0, so that it is not learned from a node that happens to have it.
    const amounts = variants.map(({ allocatable: own }) => own.get(name) ?? (own.size > 0 ? NONE : undefined));
    const differ = amounts.some((other) => other?.amount !== amounts[0]?.amount);
    const tagged = tags.resources.get(name);
    const chosen = tagged === undefined ? least(amounts) : { amount: tagged, source: TAG_SOURCE };
    mixedSizes ||= differ;
    if (!chosen) continue;
    allocatable.set(name, spell(name, chosen.amount));
    const among = differ && tagged === undefined ? `; the least of ${variants.length} types` : "";
    sources.set(`allocatable:${name}`, chosen.source + among);
  }
  const volumeLimit = least(variants.map((variant) => variant.volumeLimit));
  if (volumeLimit) sources.set(`volumeLimit:${EBS_DRIVER}`, volumeLimit.source);

  return {
    labels: Object.fromEntries(labels),
    zoneLabels: Object.fromEntries(zoneLabels),
    labelsComplete: variants.every((variant) => variant.labelsComplete),
    taints: taints.map(({ taint }) => taint),
    taintsComplete: variants.every((variant) => variant.taintsComplete),
    allocatable: Object.fromEntries(allocatable),
    uncertainResources: UNCERTAIN_RESOURCES.filter((name) => allocatable.has(name)),
    // Types whose sizes could not be read may differ too.
    mixedSizes: mixedSizes || (variants.length > 1 && !volumeLimit),
    ...(volumeLimit && { volumeLimits: { [EBS_DRIVER]: volumeLimit.amount } }),
    sources: Object.fromEntries(sources),
    howToDeclare: {
      label: `tag the group ${TEMPLATE_TAG}label/{name} with its value`,
      allocatable: `tag the group ${TEMPLATE_TAG}resources/{name} with the amount`,
    },
  };
}
