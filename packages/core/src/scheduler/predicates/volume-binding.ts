import type { Pod } from "../../model/pod.ts";
import { type ClaimState, classOf, reaches } from "../storage.ts";
import { type Check, type Prepare, unmetTerms } from "./check.ts";

/** An ephemeral volume's claim may be left over from an earlier pod of the same name. */
function ownedBy({ shape, uid }: Pod, key: string, state: ClaimState): ClaimState {
  if (state.is === "unusable" || !shape.ephemeralClaims.includes(key)) return state;
  const owned = state.claim.metadata.ownerReferences?.some((owner) => owner.controller && owner.uid === uid);
  return owned ? state : { is: "unusable", why: "was not made for this pod" };
}

export const volumeBinding: Prepare = (pod, { storage }) => {
  const checks: Check[] = [];
  let waits = false;
  for (const subject of pod.shape.claims) {
    const state = ownedBy(pod, subject, storage.claim(subject));
    if (state.is === "waiting") waits = true;
    else if (state.is === "unusable") {
      const message = `the claim ${subject} ${state.why}`;
      checks.push({
        nodeOnly: true,
        passes: () => false,
        explain: () => ({ code: "claim-unusable", subject, message }),
      });
    } else if (state.volume.spec.nodeAffinity?.required) {
      const terms = state.volume.spec.nodeAffinity.required;
      checks.push({
        nodeOnly: true,
        passes: ({ node }) => reaches(state.volume, node),
        explain: (simNode) => unmetTerms("volume-node-affinity", `the volume of ${subject}`, terms, simNode),
      });
    }
  }
  if (!waits) return checks;
  return checks.concat({
    passes: (simNode) => typeof storage.match(pod, simNode) !== "string",
    explain(simNode) {
      const subject = String(storage.match(pod, simNode));
      const claim = storage.claimObject(subject);
      const message = `the claim ${subject} can get no volume of class ${claim && classOf(claim)} on this node`;
      return { code: "volume-unavailable", subject, message };
    },
  });
};
