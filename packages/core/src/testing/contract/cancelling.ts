import type { CancelResult } from "../../api/provider.ts";
import { type Checks, liveIds, must, orRejection, Skip, same, type Trial, targetSizeOf } from "./trial.ts";

const fallOf = (answer: CancelResult) => (answer.outcome === "cancelled" ? answer.count : 0);

/** Leaves the group with one more instance, and three more that never come. */
async function prepare(trial: Trial) {
  const filled = targetSizeOf(await trial.grow(1));
  await trial.cloud("withholdCapacity", true);
  const orderer = await trial.restart();
  await orderer.add(trial.order(orderer.seen, 3));
  await trial.cloud("settle");
  const provider = await trial.restart();
  if (provider.seen.targetSize !== filled + 3)
    throw new Skip("an order that cannot be filled leaves nothing to cancel");
  return { provider, size: filled + 3 };
}

export const cancellingChecks: Checks = {
  async "cancels nothing in a group that has all its instances"(trial) {
    await trial.grow(2);
    const provider = await trial.restart();
    const answer = await provider.cancel(1, provider.seen.targetSize ?? liveIds(provider.seen).length);
    await trial.untouched(provider.seen);
    same(fallOf(answer), 0, "the count in the answer");
  },

  async "cancels as much as was asked, once"(trial) {
    const { provider, size } = await prepare(trial);
    await orRejection(provider.cancel(2, size, AbortSignal.abort()));
    await trial.untouched(provider.seen);
    same(fallOf(await provider.cancel(1, size)), 1, "the count in the answer");
    await provider.cancel(1, size);
    await (await trial.restart()).cancel(1, size);
    await trial.untouched(provider.seen, size - 1);
  },

  async "cancels no more than is missing"(trial) {
    const { provider, size } = await prepare(trial);
    const answer = await provider.cancel(4, size);
    await trial.untouched(provider.seen, size - 3);
    same(fallOf(answer), 3, "the count in the answer");
  },

  async "refuses to cancel once the target size has changed"(trial) {
    const { provider, size } = await prepare(trial);
    const answer = await provider.cancel(1, size - 1);
    await trial.untouched(provider.seen);
    same(answer.outcome, "refused", "the outcome");
  },

  async "spares capacity that came after the last listing"(trial) {
    const { provider, size } = await prepare(trial);
    await trial.cloud("withholdCapacity", false);
    const filled = await trial.settled();
    same(liveIds(filled).length, size, "the number of instances, once capacity is back,");
    await provider.cancel(3, size);
    await trial.untouched(filled);
  },

  async "never cancels below the minimum size"(trial) {
    const { size } = await prepare(trial);
    await trial.cloud("setMinSize", size - 1);
    await trial.cloud("settle");
    const provider = await trial.restart();
    const fall = fallOf(await provider.cancel(3, size));
    must(fall <= 1, `the target size fell by ${fall}, where the minimum allows 1`);
    await trial.untouched(provider.seen, size - fall);
  },
};
