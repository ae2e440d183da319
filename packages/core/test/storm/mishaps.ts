// What can go wrong around an autoscaler without taking a machine away from it.
import { intercept, MINUTE, WRITES } from "../loop/support.ts";

export const BAD_ANSWERS = { throws: 0.04, hangs: 0.02, nonsense: 0.03, lostReplies: 0.25, staleReads: 0.15 };
const CALLS = ["readNode", "listPodsOn", "patchNode", "patchPod", "evictPod", "load", "save"];

/** Returns `strike`, which causes one random mishap, and `calm`, which ends them. */
export function mishaps(sim, { int, pick, chance }, { stalls = true } = {}) {
  let odds = 0.04;
  const restart = () => sim.restart({ downMs: pick([0, 0, 5_000, MINUTE]) });
  // Kills the process in the middle of a pass: just before a write, or after it but before its reply is read.
  intercept(sim, async (name, _, proceed) => {
    const dies = WRITES.includes(name) && chance(name === "save" || name === "patchNode" ? odds / 2 : 3 * odds);
    if (dies && chance(0.4)) {
      restart();
      return proceed();
    }
    const answer = proceed();
    if (dies) restart();
    return answer;
  });
  const kinds = [
    restart,
    () => sim.relist(),
    () => stalls && sim.stallWatch(pick([5_000, 20_000, 100_000, 3 * MINUTE])),
    () => sim.failCalls({ calls: [pick(CALLS)], times: int(1, 4), forMs: 3 * MINUTE, lostReply: chance(0.5) }),
    () => sim.failCalls({ forMs: int(1, 40) * 1000, lostReply: chance(0.5) }),
  ];
  return {
    strike: () => pick(kinds)(),
    calm() {
      odds = 0;
      sim.cloud.setFaults({});
    },
  };
}
