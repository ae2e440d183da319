import protobuf from "protobufjs/light.js";

/*
 * The part of the protocol that Bellows uses. Where 1.31 and 1.35 differ, they use different field numbers, and each
 * skips the other's. So a request carries both forms (`…V131` is the older), and a reply is read in either.
 */

export const SERVICE = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider";

type Timestamp = { seconds: number };
export type Duration = { seconds?: number; nanos?: number };
export type DurationV131 = { nanos?: number };
type Quantities = Record<string, { text?: string }>;
export type NodeRef = {
  providerId?: string;
  name: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
};
export type WireGroup = { id?: string; minSize?: number; maxSize?: number };

export interface WireInstance {
  id?: string;
  status?: { state?: number; error?: { code?: string; message?: string; class?: number } };
}

export interface WireNode {
  metadata?: { name?: string; labels?: Record<string, string> };
  spec?: { providerId?: string; taints?: { key?: string; value?: string; effect?: string }[] };
  status?: { capacity?: Quantities; allocatable?: Quantities };
}

export interface WireOptions {
  utilization?: number;
  gpuUtilization?: number;
  zeroOrMax?: boolean;
  ignoreDaemonSets?: boolean;
  unneeded?: Duration;
  unready?: Duration;
  provision?: Duration;
  unneededV131?: DurationV131;
  unreadyV131?: DurationV131;
  provisionV131?: DurationV131;
}

/** Each call's request and reply. */
export interface Calls {
  Refresh: [object, object];
  NodeGroups: [object, { groups?: WireGroup[] }];
  NodeGroupTargetSize: [{ id: string }, { targetSize?: number }];
  NodeGroupNodes: [{ id: string }, { instances?: WireInstance[] }];
  NodeGroupIncreaseSize: [{ id: string; delta: number }, object];
  NodeGroupDecreaseTargetSize: [{ id: string; delta: number }, object];
  NodeGroupDeleteNodes: [{ id: string; nodes: NodeRef[] }, object];
  NodeGroupTemplateNodeInfo: [{ id: string }, { node?: WireNode; nodeV131?: WireNode }];
  NodeGroupGetOptions: [{ id: string; defaults: WireOptions }, { options?: WireOptions }];
  PricingNodePrice: [
    { node: NodeRef } & Record<"start" | "end" | "startV131" | "endV131", Timestamp>,
    { price?: number },
  ];
}

const MESSAGES_OF: Record<keyof Calls, [request: string, reply: string]> = {
  Refresh: ["Empty", "Empty"],
  NodeGroups: ["Empty", "Groups"],
  NodeGroupTargetSize: ["GroupRef", "TargetSize"],
  NodeGroupNodes: ["GroupRef", "Instances"],
  NodeGroupIncreaseSize: ["Resize", "Empty"],
  NodeGroupDecreaseTargetSize: ["Resize", "Empty"],
  NodeGroupDeleteNodes: ["Deletion", "Empty"],
  NodeGroupTemplateNodeInfo: ["GroupRef", "Template"],
  NodeGroupGetOptions: ["OptionsQuery", "OptionsReply"],
  PricingNodePrice: ["PriceQuery", "Price"],
};

const one = (id: number, type: string) => ({ id, type });
const list = (id: number, type: string) => ({ id, type, rule: "repeated" });
const map = (id: number, type: string) => ({ id, type, keyType: "string" });

const messages = (): Record<string, Record<string, protobuf.IField>> => ({
  Empty: {},
  GroupRef: { id: one(1, "string") },
  Groups: { groups: list(1, "Group") },
  Group: { id: one(1, "string"), minSize: one(2, "int32"), maxSize: one(3, "int32") },
  TargetSize: { targetSize: one(1, "int32") },
  Resize: { delta: one(1, "int32"), id: one(2, "string") },
  Deletion: { nodes: list(1, "NodeRef"), id: one(2, "string") },
  NodeRef: {
    providerId: one(1, "string"),
    name: one(2, "string"),
    labels: map(3, "string"),
    annotations: map(4, "string"),
  },
  Instances: { instances: list(1, "Instance") },
  Instance: { id: one(1, "string"), status: one(2, "Status") },
  Status: { state: one(1, "int32"), error: one(2, "Failure") },
  Failure: { code: one(1, "string"), message: one(2, "string"), class: one(3, "int32") },
  // 1.35 declares bytes that hold a Node, which on the wire is the same as a Node.
  Template: { nodeV131: one(1, "Node"), node: one(2, "Node") },
  Node: { metadata: one(1, "Metadata"), spec: one(2, "NodeSpec"), status: one(3, "NodeStatus") },
  Metadata: { name: one(1, "string"), labels: map(11, "string") },
  NodeSpec: { providerId: one(3, "string"), taints: list(5, "Taint") },
  Taint: { key: one(1, "string"), value: one(2, "string"), effect: one(3, "string") },
  NodeStatus: { capacity: map(1, "Quantity"), allocatable: map(2, "Quantity") },
  Quantity: { text: one(1, "string") },
  OptionsQuery: { id: one(1, "string"), defaults: one(2, "Options") },
  OptionsReply: { options: one(1, "Options") },
  Options: {
    utilization: one(1, "double"),
    gpuUtilization: one(2, "double"),
    unneededV131: one(3, "DurationV131"),
    unreadyV131: one(4, "DurationV131"),
    provisionV131: one(5, "DurationV131"),
    zeroOrMax: one(6, "bool"),
    ignoreDaemonSets: one(7, "bool"),
    unneeded: one(8, "Duration"),
    unready: one(9, "Duration"),
    provision: one(10, "Duration"),
  },
  Duration: { seconds: one(1, "int64"), nanos: one(2, "int32") },
  DurationV131: { nanos: one(1, "int64") },
  PriceQuery: {
    node: one(1, "NodeRef"),
    startV131: one(2, "Timestamp"),
    endV131: one(3, "Timestamp"),
    start: one(4, "Timestamp"),
    end: one(5, "Timestamp"),
  },
  Timestamp: { seconds: one(1, "int64") },
  Price: { price: one(1, "double") },
});

/** Gives each call's encoder and decoder. A field that was not sent is absent from a decoded reply. */
export function codecs() {
  const nested = Object.fromEntries(Object.entries(messages()).map(([name, fields]) => [name, { fields }]));
  const root = protobuf.Root.fromJSON({ nested });
  return <Name extends keyof Calls>(name: Name) => {
    const request = root.lookupType(MESSAGES_OF[name][0]);
    const reply = root.lookupType(MESSAGES_OF[name][1]);
    return {
      encode: (value: Calls[Name][0]) => Buffer.from(request.encode(value).finish()),
      decode: (bytes: Buffer) => reply.toObject(reply.decode(bytes), { longs: Number }) as Calls[Name][1],
    };
  };
}
