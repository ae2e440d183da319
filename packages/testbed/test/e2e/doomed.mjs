// The built autoscaler in a process of its own. Its cloud is in the parent, which may kill it around any write.
import { createAutoscaler } from "@bellows/core";
import { kubeCluster } from "@bellows/kube-adapter";

const answers = new Map();
let sent = 0;
const ask = (question) =>
  new Promise((resolve) => {
    answers.set(++sent, resolve);
    process.send({ id: sent, ...question });
  });
const inCloud = (method) => (request) => ask({ method, request: method === "listGroups" ? undefined : request });

/** Lets the parent see a write just before it is sent, and just after it took effect. */
const announced =
  (write, call) =>
  async (...args) => {
    const details = args.slice(0, -1);
    await ask({ when: "before", write, details });
    const result = await call(...args);
    await ask({ when: "after", write, details });
    return result;
  };

process.on("disconnect", () => process.exit(1));
process.on("message", ({ id, answer }) => answers.get(id)(answer));

const { server, ca, token, options } = await ask({ method: "start" });
// Loading the Kubernetes client would take longer than the drain.
const cluster = kubeCluster({
  getCurrentCluster: () => ({ server }),
  applyToHTTPSOptions: async (request) =>
    void Object.assign(request, { ca, headers: { authorization: `Bearer ${token}` } }),
});
const autoscaler = createAutoscaler({
  options,
  cluster: {
    ...cluster,
    patchNode: announced("patchNode", cluster.patchNode),
    patchPod: announced("patchPod", cluster.patchPod),
    evictPod: announced("evictPod", cluster.evictPod),
  },
  provider: {
    listGroups: inCloud("listGroups"),
    addNodes: announced("addNodes", inCloud("addNodes")),
    cancelCapacity: inCloud("cancelCapacity"),
    removeInstances: announced("removeInstances", inCloud("removeInstances")),
  },
});
autoscaler.on("planned", (event) => process.send({ method: "planned", request: event }));
autoscaler.on("fault", ({ error }) => process.send({ method: "fault", request: error.message }));
await autoscaler.run({ signal: new AbortController().signal });
