import type { Check, Prepare } from "./check.ts";

export const nodeFeatures: Prepare = ({ shape: { features = [] } }) =>
  features.map(
    (subject): Check => ({
      nodeOnly: true,
      passes: ({ node }) => node.features?.includes(subject) ?? true,
      explain: () => ({
        code: "node-feature",
        subject,
        message: `the pod uses the feature ${subject}, which the node's kubelet does not declare`,
      }),
    }),
  );
