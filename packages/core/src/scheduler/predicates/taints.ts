import { CORDON_TAINT, describeTaint, tolerates, untolerated } from "../../model/taints.ts";
import type { Prepare } from "./check.ts";

export const taints: Prepare = ({ shape: { tolerations } }) => [
  {
    nodeOnly: true,
    passes: ({ node }) =>
      (!node.cordoned || tolerates(tolerations, CORDON_TAINT)) && !untolerated(node.taints, tolerations),
    explain({ node }) {
      const taint = untolerated(node.taints, tolerations);
      if (!taint || taint.key === CORDON_TAINT.key) return { code: "cordoned", message: "the node is cordoned" };
      const found = describeTaint(taint);
      const message = `the pod does not tolerate the taint ${found}`;
      return { code: "taint", subject: taint.key, wanted: "no such taint", found, message };
    },
  },
];
