import type { InstanceChoice } from "../../api/provider.ts";
import type { Checks } from "./trial.ts";
import { added, choicesIn, liveIds, Skip, same, type Trial } from "./trial.ts";

/** A provider, and its pool's choices in the first zone. */
async function prepare(trial: Trial, least: number) {
  const provider = await trial.restart();
  const { seen } = provider;
  if (!seen.instanceTypes) throw new Skip("the group is no pool");
  const choices = choicesIn(seen, seen.zones[0]);
  if (choices.length < least) throw new Skip(`the pool has fewer than ${least} choices`);
  const orderOf = (...some: (InstanceChoice | undefined)[]) => ({
    ...trial.order(seen, 1),
    choices: some.flatMap((each) => each ?? []),
  });
  async function mustGet(choice: InstanceChoice | undefined) {
    const [instance] = added(seen, await trial.changedBy(seen, 1));
    const { instanceType, capacityType = seen.capacityType ?? "on-demand" } = instance ?? {};
    same({ instanceType, capacityType }, choice, "the new instance");
  }
  return { provider, choices, orderOf, mustGet };
}

export const poolChecks: Checks = {
  async "launches the choice that the order names, and lists it so"(trial) {
    const { provider, choices, orderOf, mustGet } = await prepare(trial, 1);
    // Not the cheapest, which a provider that ignores the choices is likely to launch.
    const choice = choices[1] ?? choices[0];
    await provider.add(orderOf(choice));
    await mustGet(choice);
  },

  async "falls back to the order's next choice"(trial) {
    const { provider, choices, orderOf, mustGet } = await prepare(trial, 2);
    const [planned, next] = choices as [InstanceChoice, InstanceChoice];
    await trial.cloud("exhaust", planned);
    await provider.add(orderOf(planned, next));
    await mustGet(next);
  },

  async "launches nothing beyond the order's choices"(trial) {
    const { provider, choices, orderOf } = await prepare(trial, 2);
    await trial.cloud("exhaust", choices[0] as InstanceChoice);
    await provider.add(orderOf(choices[0]));
    same(liveIds(await trial.settled()), liveIds(provider.seen), "the list of instances");
  },
};
