// The server's side of the externalgrpc protocol in its 1.35 form, sharing no descriptor with the client.
import protobuf from "protobufjs";

const MESSAGES = `
  syntax = "proto3";
  message Nothing {}
  message Named { string id = 1; }
  message Groups { message Group { string id = 1; int32 min = 2; int32 max = 3; } repeated Group groups = 1; }
  message Size { int32 size = 1; }
  message Instances {
    message Status { int32 state = 1; }
    message Instance { string id = 1; Status status = 2; }
    repeated Instance instances = 1;
  }
  message Resize { int32 delta = 1; string id = 2; }
  message NodeRef { string providerId = 1; map<string, string> labels = 3; }
  message Deletion { repeated NodeRef nodes = 1; string id = 2; }
  message Template {
    message Metadata { map<string, string> labels = 11; }
    message Taint { string key = 1; string value = 2; string effect = 3; }
    message Spec { repeated Taint taints = 5; }
    message Quantity { string text = 1; }
    message Status { map<string, Quantity> allocatable = 2; }
    message Node { Metadata metadata = 1; Spec spec = 2; Status status = 3; }
    Node node = 2;
  }
  message PriceQuery { NodeRef node = 1; }
  message Price { double price = 1; }
`;

/** Each call's request and reply. */
const CALLS = {
  Refresh: ["Nothing", "Nothing"],
  NodeGroups: ["Nothing", "Groups"],
  NodeGroupTargetSize: ["Named", "Size"],
  NodeGroupNodes: ["Named", "Instances"],
  NodeGroupIncreaseSize: ["Resize", "Nothing"],
  NodeGroupDecreaseTargetSize: ["Resize", "Nothing"],
  NodeGroupDeleteNodes: ["Deletion", "Nothing"],
  NodeGroupTemplateNodeInfo: ["Named", "Template"],
  PricingNodePrice: ["PriceQuery", "Price"],
} as const;

export type CallName = keyof typeof CALLS;

/** The fields of all requests; a call has those of its own. */
export interface Request {
  id: string;
  delta: number;
  nodes: { providerId: string }[];
  node: { labels: Record<string, string> };
}

/** Each call's path and codec. A reply that is a `Buffer` is sent as it is. */
export function methods() {
  const { root } = protobuf.parse(MESSAGES);
  return Object.entries(CALLS).map(([name, types]) => {
    const [request, reply] = [root.lookupType(types[0]), root.lookupType(types[1])];
    return {
      name: name as CallName,
      path: `/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/${name}`,
      decode: (bytes: Buffer) => request.toObject(request.decode(bytes), { defaults: true }) as Request,
      encode: (value: object) => (Buffer.isBuffer(value) ? value : Buffer.from(reply.encode(value).finish())),
    };
  });
}
