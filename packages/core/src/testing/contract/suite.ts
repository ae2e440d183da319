import { BellowsError } from "../../api/errors.ts";
import { cancellingChecks } from "./cancelling.ts";
import { listingChecks } from "./listing.ts";
import { noticeChecks } from "./notices.ts";
import { orderingChecks } from "./ordering.ts";
import { poolChecks } from "./pools.ts";
import { removingChecks } from "./removing.ts";
import { fromHarness, Skip, Trial } from "./trial.ts";
import type { ContractCheck, ContractHarness } from "./types.ts";

function checkHarness(harness: ContractHarness): void {
  for (const [field, type] of [
    ["group", "string"],
    ["connect", "function"],
    ["settle", "function"],
  ] as const) {
    if (typeof harness?.[field] !== type)
      throw new BellowsError("invalid-option", `harness.${field} must be a ${type}`);
  }
  if (!((harness.timeoutMs ?? 1) > 0)) throw new BellowsError("invalid-option", "harness.timeoutMs must be above 0");
}

/**
 * The checks that every `CloudProvider` must pass, for any test runner. Each calls `start` for a cloud of its own,
 * and launches and terminates instances there: never point it at a group that is in use.
 */
export function providerContract(start: () => ContractHarness | Promise<ContractHarness>): ContractCheck[] {
  const checks = {
    ...listingChecks,
    ...orderingChecks,
    ...removingChecks,
    ...cancellingChecks,
    ...poolChecks,
    ...noticeChecks,
  };
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run() {
      const harness = await fromHarness("start", start);
      const close = () => fromHarness("close", () => harness?.close?.());
      let skipped: string | undefined;
      try {
        checkHarness(harness);
        await check(new Trial(harness));
      } catch (error) {
        if (error instanceof Skip) skipped = error.message;
        else {
          // The check's own failure is the one to tell.
          await close().catch(() => {});
          if (!(error instanceof BellowsError)) throw error;
          throw new BellowsError(error.code, `${name}: ${error.message}`, { cause: error.cause });
        }
      }
      await close();
      return skipped === undefined ? { outcome: "passed" } : { outcome: "skipped", reason: skipped };
    },
  }));
}
