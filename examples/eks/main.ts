import { awsProvider } from "@bellows/cloudprovider-aws";
import { createAutoscaler } from "@bellows/core";
import { kubeCluster } from "@bellows/kube-adapter";
import { KubeConfig } from "@kubernetes/client-node";

const clusterName = process.env.CLUSTER_NAME;
if (!clusterName) {
  console.error("Set CLUSTER_NAME to the name of the EKS cluster.");
  process.exit(2);
}

const kubeConfig = new KubeConfig();
kubeConfig.loadFromDefault();

const autoscaler = createAutoscaler({
  cluster: kubeCluster(kubeConfig),
  // Region and credentials come from the AWS SDK's usual settings.
  provider: awsProvider({
    discover: [`asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/${clusterName}`],
  }),
});
autoscaler.on("scaledUp", ({ group, zone, count }) => console.log(`+${count} in ${group} (${zone})`));
autoscaler.on("scaledDown", ({ group, node }) => console.log(`-1 in ${group} (${node})`));
autoscaler.on("scaleUpFailed", ({ group, message }) => console.warn(`${group}: ${message}`));
autoscaler.on("warning", ({ message }) => console.warn(message));
autoscaler.on("fault", ({ error }) => console.error(error.message));

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
await autoscaler.run({ signal: stop.signal });
