import type { Clock } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import type { Api } from "@bellows/kube-adapter/internal";
import { z } from "zod";
import type { Group } from "../group.ts";
import { REUSE_MS, type ServedKinds, type ServedVersions } from "../management.ts";
import { machineSpecOf, type Reference } from "../objects.ts";

/** The time limit of a request for a template. A provider's conversion webhook that hangs must not stop the listing. */
export const TEMPLATE_TIMEOUT_MS = 5_000;

/** Each provider defines this object, so nothing in it is taken on trust. */
const statusSchema = z.object({
  capacity: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
  nodeInfo: z.object({ architecture: z.string().optional(), operatingSystem: z.string().optional() }).optional(),
});

/** What a group's infrastructure template says of its machines. */
export interface MachineTemplate extends z.infer<typeof statusSchema> {
  /** Such as `AWSMachineTemplate workers`. */
  title: string;
  name: string;
  /** Absent if the cluster serves no such kind. */
  resource?: { group: string; version: string; plural: string; namespaced: true };
  /** Why the last read failed. What an earlier one found still stands. */
  problem?: string;
}

/** Reads infrastructure templates, each at most once a minute. They do not change, but their status may come late. */
export class MachineTemplates {
  readonly #api: Api;
  readonly #clock: Clock;
  #known = new Map<string, { at: number; template: MachineTemplate }>();

  constructor(api: Api, clock: Clock) {
    this.#api = api;
    this.#clock = clock;
  }

  /** By the group's name. Templates that none of these groups uses are forgotten. */
  async of(groups: readonly Group[], signal: AbortSignal): Promise<Map<string, MachineTemplate>> {
    const before = this.#known;
    const known: typeof before = new Map();
    const resources = new Map<string, Promise<MachineTemplate["resource"]>>();
    const uses = groups.flatMap(({ name: groupName, owner }) => {
      const reference = machineSpecOf(owner).infrastructureRef;
      if (!reference?.kind || !reference.name) return [];
      const { namespace } = owner.metadata;
      const type = `${reference.apiGroup ?? reference.apiVersion} ${reference.kind}`;
      const blank = { title: `${reference.kind} ${reference.name}`, name: reference.name };
      return { groupName, reference, namespace, type, blank, key: `${type} ${namespace}/${reference.name}` };
    });
    const at = this.#clock.now();
    await Promise.all(
      [...new Map(uses.map((use) => [use.key, use])).values()].map(
        async ({ key, type, reference, namespace, blank }) => {
          const last = before.get(key);
          if (last && Math.abs(at - last.at) < REUSE_MS) return known.set(key, last);
          const resource = resources.get(type) ?? this.#resourceOf(reference, signal);
          resources.set(type, resource);
          return known.set(key, {
            at,
            template: await this.#read(last?.template ?? blank, resource, namespace, signal),
          });
        },
      ),
    );
    this.#known = known;
    return new Map(uses.map(({ groupName, key, blank }) => [groupName, known.get(key)?.template ?? blank]));
  }

  async #read(
    last: MachineTemplate,
    finding: Promise<MachineTemplate["resource"]>,
    namespace: string,
    signal: AbortSignal,
  ): Promise<MachineTemplate> {
    const { title, name } = last;
    let { resource } = last;
    try {
      resource = await finding;
      const object = resource && (await this.#api.read<{ status?: unknown }>({ resource, namespace, name }, signal));
      if (!object) throw new Error("it does not exist");
      const { data } = statusSchema.safeParse(object.status ?? {});
      if (!data) throw new Error("its status.capacity or status.nodeInfo has an unknown form");
      return { title, name, resource, ...data };
    } catch (error) {
      signal.throwIfAborted();
      return { ...last, resource, problem: messageOf(error) };
    }
  }

  /** A v1beta2 reference names no version, and a group's kinds need not all be in its preferred one. */
  async #resourceOf({ kind, apiGroup, apiVersion = "" }: Reference, signal: AbortSignal) {
    const group = apiGroup ?? apiVersion.split("/")[0] ?? "";
    const { versions = [] } = (group && (await this.#api.discover<ServedVersions>(group, undefined, signal))) || {};
    for (const { version } of versions) {
      const { resources = [] } = (await this.#api.discover<ServedKinds>(group, version, signal)) ?? {};
      const plural = resources.find((each) => each.kind === kind && !each.name.includes("/"))?.name;
      if (plural) return { group, version, plural, namespaced: true } as const;
    }
    return undefined;
  }
}
