import { BellowsError } from "@bellows/core";
import { z } from "zod";
import { checkArgument } from "./check.ts";
import type { Region } from "./group.ts";
import { happens, pick, randomFor } from "./random.ts";
import type { CallFault } from "./types.ts";

const METHODS = ["listGroups", "addNodes", "removeInstances", "cancelCapacity"] as const;
export type Method = (typeof METHODS)[number];

const READ_FAULTS = ["throw", "hang", "nonsense", "stale"];
const WRITE_FAULTS = ["throw", "throw-after", "hang", "hang-after", "lose", "lose-after", "nonsense"];

/** Answers that no provider may give. None can pass for a true one, as an empty listing would. */
function nonsenseFor(method: Method, random: () => number): unknown {
  const own = {
    listGroups: [[null], [{ minSize: -1, maxSize: "many", instances: 7 }]],
    addNodes: [{ outcome: "maybe" }, { outcome: "partial", count: -3 }],
    removeInstances: [[null], [{ outcome: "maybe" }]],
    cancelCapacity: [{ outcome: "maybe" }, { outcome: "cancelled", count: Number.NaN }],
  };
  return pick<unknown>([undefined, "<html>502 Bad Gateway</html>", {}, ...own[method]], random);
}

/** Stands between a caller and the cloud, and spoils calls on request or by the seeded rates. */
export function unreliableCalls(region: Region) {
  const queued = new Map<Method, { fault: CallFault; times: number }[]>();
  const random = randomFor(region.seed, "calls");

  function nextFault(method: Method): CallFault | undefined {
    const queue = queued.get(method) ?? [];
    const [first] = queue;
    if (first) {
      if (--first.times === 0) queue.shift();
      return first.fault;
    }
    const { rates } = region;
    const reads = method === "listGroups";
    if (happens(rates.throws, random)) return reads ? "throw" : pick(["throw", "throw-after"], random);
    if (happens(rates.hangs, random)) return reads ? "hang" : pick(["hang", "hang-after"], random);
    if (happens(rates.nonsense, random)) return "nonsense";
    if (reads) return happens(rates.staleReads, random) ? "stale" : undefined;
    return happens(rates.lostReplies, random) ? pick(["lose", "lose-after"], random) : undefined;
  }

  return {
    failNext(method: Method, fault: CallFault, times = 1): void {
      checkArgument("failNext's method", z.enum(METHODS), method);
      checkArgument(`a fault of ${method}`, z.enum(method === "listGroups" ? READ_FAULTS : WRITE_FAULTS), fault);
      checkArgument("failNext's times", z.int().min(1), times);
      queued.set(method, [...(queued.get(method) ?? []), { fault, times }]);
    },

    /** `lost` is the method's way to say `unknown`. */
    async call<T>(method: Method, signal: AbortSignal, effect: (stale: boolean) => T, lost?: T): Promise<T> {
      signal.throwIfAborted();
      const fault = nextFault(method);
      if (!fault || fault === "stale") return effect(fault === "stale");
      if (fault === "nonsense" || fault.endsWith("-after")) effect(false);
      if (fault === "nonsense") return nonsenseFor(method, random) as T;
      if (fault.startsWith("lose") && lost) return lost;
      if (fault.startsWith("throw")) throw new BellowsError("provider-failed", `the fake cloud failed ${method}`);
      signal.throwIfAborted();
      return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason), { once: true }));
    },
  };
}
