import { BETA_REGION, BETA_ZONE, REGION, ZONE } from "../../model/labels.ts";
import type { SimulatedNode } from "../simulated-node.ts";
import type { Check, Prepare } from "./check.ts";

/** A volume's label, and the node label that stands in if the node lacks that one. */
const KEYS = [
  [ZONE, ZONE],
  [REGION, REGION],
  [BETA_ZONE, ZONE],
  [BETA_REGION, REGION],
] as const;

/** A node without any zone or region label takes every volume. The scheduler skips ephemeral volumes here. */
export const volumeZone: Prepare = ({ shape }, { storage }) =>
  shape.claims.flatMap((claim) => {
    if (shape.ephemeralClaims.includes(claim)) return [];
    const state = storage.claim(claim);
    return KEYS.flatMap(([key, fallback]): Check[] => {
      const label = state.is === "bound" ? state.volume.metadata.labels?.[key] : undefined;
      const values = label?.split("__").map((value) => value.trim());
      if (!values || values.includes("")) return [];
      const valueOn = ({ node }: SimulatedNode) => node.labels[key] ?? node.labels[fallback];
      return [
        {
          nodeOnly: true,
          passes: (simNode) =>
            values.includes(valueOn(simNode) ?? "") || KEYS.every(([any]) => !(any in simNode.node.labels)),
          explain(simNode) {
            const [wanted, found] = [values.join(" or "), valueOn(simNode) ?? "none"];
            const message = `the volume of ${claim} is in ${wanted}; the node is in ${found}`;
            return { code: "volume-zone", subject: key, wanted, found, message };
          },
        },
      ];
    });
  });
