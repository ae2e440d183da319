import { apart, app, GPU, HOST, mounts, near, spread, volumeIn, ZONE } from "../support.ts";

const container = (more) => ({ containers: [{ name: "main", resources: { requests: { cpu: "1" } }, ...more }] });
const inZoneA = { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: "In", values: ["zone-a"] }] }] };

/** A pending pod for each kind of constraint, with the objects that it needs. */
export const SHAPES = {
  plain: [app("web", 1)],
  device: [app("web", 1, { requests: { [GPU]: 1 } })],
  priority: [app("web", 1, { spec: { priority: 7, preemptionPolicy: "Never" } })],
  selector: [app("web", 1, { spec: { nodeSelector: { [ZONE]: "zone-a" } } })],
  nodeAffinity: [
    app("web", 1, {
      spec: { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: inZoneA } } },
    }),
  ],
  toleration: [app("web", 1, { spec: { tolerations: [{ key: "team", value: "a", effect: "NoSchedule" }] } })],
  port: [app("web", 1, { spec: container({ ports: [{ containerPort: 80, hostPort: 80 }] }) })],
  affinity: [app("web", 1, { spec: near("web") })],
  antiAffinity: [app("web", 1, { spec: apart("web") })],
  spread: [app("web", 1, { spec: spread("web", HOST) })],
  claim: [app("web", 1, { spec: mounts("data") }), ...volumeIn("data", "zone-a")],
  disk: [app("web", 1, { spec: { volumes: [{ name: "disk", gcePersistentDisk: { pdName: "disk" } }] } })],
};
