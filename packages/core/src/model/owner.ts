// The controllers that recreate pods, cut down to the size of the pod that they would create.
import { z } from "zod";
import type { Resources } from "../api/extensions.ts";
import { identity, read } from "./fields.ts";
import { podSpec } from "./pod-schema.ts";
import { requestsOf } from "./requests.ts";
import { quantitiesOf } from "./resources.ts";

export const OWNER_KINDS = ["ReplicaSet", "StatefulSet", "Job"] as const;
export type OwnerKind = (typeof OWNER_KINDS)[number];

export interface Owner {
  readonly name: string;
  readonly namespace: string;
  /** Empty if its template cannot be read, so that its pods count as they are. */
  readonly requests: Resources;
}

const size = podSpec.pick({ containers: true, initContainers: true, overhead: true, resources: true });
const ownerObject = z.object({
  metadata: z.object(identity),
  spec: z
    .object({ template: z.object({ spec: size }) })
    .optional()
    .catch(undefined),
});

export function readOwner(kind: OwnerKind, object: unknown): Owner {
  const { metadata, spec } = read(ownerObject, object, kind);
  const requests = spec ? requestsOf(spec.template.spec, undefined) : {};
  return { name: metadata.name, namespace: metadata.namespace || "default", requests };
}

/** An object that reads back as `owner`. `bellowsSizeOnly` tells a simulation that it is no whole controller. */
export const writeOwner = (kind: OwnerKind, { name, namespace, requests }: Owner): object => ({
  apiVersion: kind === "Job" ? "batch/v1" : "apps/v1",
  kind,
  metadata: { name, namespace },
  spec: { template: { spec: { containers: [{ name: "all", resources: { requests: quantitiesOf(requests) } }] } } },
  status: {},
  bellowsSizeOnly: true,
});
