import { hasMarks, mayChange, NO_MARKS } from "../plan/marks.ts";
import type { NodeGroup } from "../ports/provider.ts";
import type { Act } from "./act.ts";
import { inParallel } from "./calls.ts";
import type { Keeper } from "./keeper.ts";
import { setMarks } from "./marking.ts";

/** Removes every mark, and describes each. */
export async function releaseAll(
  world: Pick<Act, "cluster" | "provider" | "call" | "snapshot">,
  sources: readonly NodeGroup[],
  keeper: Keeper,
  dryRun: boolean,
): Promise<string[]> {
  const { snapshot, provider, call } = world;
  const instances = sources.flatMap((source) => source.instances);
  const names = new Set(instances.flatMap(({ providerId, nodeName }) => [providerId, nodeName]).filter(Boolean));
  const marked = snapshot.state
    .sortedNodes()
    .filter((node) => mayChange(node, names.has(node.providerId) || names.has(node.name)) && !hasMarks(node, NO_MARKS));
  const described = marked.map(({ name }) => `Bellows's taints, cordon and annotation on node ${name}`);
  if (await keeper.isStored(call)) described.push("the stored state");
  if (dryRun) return [...described, ...(provider.release ? ["the provider's marks, if any"] : [])];
  // If this fails half-way, running it again finishes the job.
  await inParallel(marked, async (node) => void (await setMarks(world, node, NO_MARKS)));
  await keeper.clear(call);
  const theirs = await call("releasing the provider's marks", "provider-failed", (signal) =>
    provider.release?.(signal),
  );
  return [...described, ...(theirs ?? [])];
}
