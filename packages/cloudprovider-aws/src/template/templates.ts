import { createHash } from "node:crypto";
import type { NodeGroup, NodeTemplate } from "@bellows/core";
import { LRUCache } from "lru-cache";
import { spotShare } from "../group.ts";
import type { Blueprint } from "./blueprint.ts";
import type { InstanceTypes } from "./instance-types.ts";
import { readTemplateTags, TEMPLATE_TAG } from "./tags.ts";

import { commonTemplate, type Variant, variantsOf } from "./variants.ts";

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

export const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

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
    const own = launch.types.filter((name) => !types.isAbsent(name));
    // A type that the region lacks is never launched, so it has no say.
    if (own.length < launch.types.length && own.length === 0 && possible.length > 0) return [];
    return variantsOf({ ...launch, types: own }, blueprint, { types, tags, warnings });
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
