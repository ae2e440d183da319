import type { Instance, NodeTemplate } from "@bellows/core";
import type { Machine, MachineNode, TrueMachine } from "./types.ts";

export const GROUP_LABEL = "bellows/node-group";

/** An instance with its whole fate. Times are epoch milliseconds, and `Infinity` means never. */
export interface Server {
  id: string;
  group: string;
  zone: string;
  providerId: string;
  nodeName: string;
  /** What a listing shows of it, but for its state. */
  listed: Omit<Instance, "state">;
  template: NodeTemplate;
  truth: TrueMachine;
  parked: boolean;
  registers: boolean;
  bootedAt: number;
  readyAt: number;
  startedUpAt: number;
  reclaimAt: number;
  seen?: { starting: boolean; machine: Machine };
}

const without = <T>(record: Record<string, T>, keys: string[] | undefined) =>
  keys ? Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key))) : record;

export function machineOf(server: Server, now: number, zoneUp: boolean): Machine {
  const starting = now < server.startedUpAt;
  const ready = zoneUp && now >= server.readyAt;
  if (server.seen?.starting === starting && server.seen.machine.ready === ready) return server.seen.machine;

  const { id, group, zone, providerId, nodeName, bootedAt, template, truth } = server;
  const { capacityType } = server.listed;
  const startup = starting ? truth : {};
  const labels = {
    ...template.labels,
    ...template.zoneLabels?.[zone],
    ...(capacityType && template.capacityLabels?.[capacityType]),
    ...truth.labels,
    ...(zone && { "topology.kubernetes.io/zone": zone }),
    "kubernetes.io/hostname": nodeName,
    [GROUP_LABEL]: group,
  };
  // The API server refuses two taints with one key and effect.
  const all = [...(template.taints ?? []), ...(truth.taints ?? []), ...(startup.startupTaints ?? [])];
  const taints = new Map(all.map((taint) => [`${taint.key}:${taint.effect}`, Object.freeze({ ...taint })]));
  const sizes = Object.entries({ pods: 110, ...template.allocatable, ...truth.allocatable });
  const allocatable = Object.fromEntries(sizes.map(([name, quantity]) => [name, String(quantity)]));
  const devices = truth.devices ?? template.devices;
  const machine = Object.freeze({
    ...{ id, group, zone, providerId, nodeName, ready, bootedAt },
    labels: Object.freeze(without(labels, startup.lateLabels)),
    taints: Object.freeze([...taints.values()]),
    allocatable: Object.freeze(without(allocatable, startup.lateResources)),
    volumeLimits: Object.freeze({ ...template.volumeLimits, ...truth.volumeLimits }),
    ...(devices && !starting && { devices }),
  });
  server.seen = { starting, machine };
  return machine;
}

/**
 * The Node that a machine's kubelet would register, as a new object. What the control plane adds is left out: uid,
 * times and the `not-ready` taint. Volume limits belong in a CSINode.
 */
export function nodeOf(machine: Machine): MachineNode {
  const { ready, allocatable } = machine;
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: machine.nodeName, labels: { ...machine.labels } },
    spec: { providerID: machine.providerId, taints: machine.taints.map((taint) => ({ ...taint })) },
    status: {
      capacity: { ...allocatable },
      allocatable: { ...allocatable },
      conditions: [
        { type: "Ready", status: ready ? "True" : "False", reason: ready ? "KubeletReady" : "KubeletNotReady" },
      ],
    },
  };
}
