import { type Checks, liveIds, must, orRejection, Skip, same } from "./trial.ts";

export const listingChecks: Checks = {
  async "lists well-formed groups"(trial) {
    const group = await trial.grow(1);
    must(group.readAt <= trial.now(), `readAt ${group.readAt} lies in the future`);
    if (group.targetSize !== undefined) same(group.targetSize, liveIds(group).length, "a settled group's target size");
    for (const { id, zone } of group.instances) {
      const known = !zone || group.zones.length === 0 || group.zones.includes(zone);
      must(known, `instance ${id} is in ${zone}, which is not among the group's zones`);
    }
  },

  async "lists every page of instances"(trial) {
    const { pageSize } = trial;
    const { seen } = await trial.restart();
    await trial.grow(pageSize + 1);
    await trial.changedBy(seen, pageSize + 1);
  },

  async "keeps the first time of a cached listing"(trial) {
    const provider = await trial.restart();
    const grown = await trial.grow(1);
    const again = await provider.read();
    const stale = liveIds(again).length < liveIds(grown).length;
    const honest = again.readAt === provider.seen.readAt || again.readAt < grown.readAt;
    must(!stale || honest, "a listing that misses an earlier launch has a readAt after it");
  },

  async "rejects rather than leave a group out"(trial) {
    const before = await trial.grow(1);
    await trial.cloud("breakListing");
    const group = await orRejection((await trial.connect()).read());
    const setAside = group?.cannotGrow && group.cannotShrink;
    if (group && !setAside) same(liveIds(group), liveIds(before), "the list of instances, after a failed read,");
  },

  async "changes the revision with the template, and only then"(trial) {
    const { revision } = (await trial.restart()).seen;
    if (revision === undefined) throw new Skip("the group has no revision");
    same((await trial.grow(1)).revision, revision, "the revision after a scale-up");
    await trial.cloud("changeTemplate");
    must((await trial.settled()).revision !== revision, "the revision stayed the same although new nodes differ");
  },

  async "does not count a parked instance"(trial) {
    const before = (await trial.restart()).seen;
    await trial.cloud("addParkedInstance");
    await trial.untouched(before);
  },

  async "releases its marks once, and nothing else"(trial) {
    const before = await trial.grow(1);
    const { release } = await trial.restart();
    if (!release) throw new Skip("the provider has no release");
    await release();
    await trial.untouched(before);
    same(await (await trial.restart()).release?.(), [], "what a second release finds");
  },
};
