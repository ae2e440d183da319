// Faults to plant in core, each with the storm that must then fail: npm run check:mutations
export const MUTATIONS = {
  "capacity is never cancelled": {
    storm: "storm of shortages",
    file: "groups/orders.ts",
    from: "group.cancel = mayCancel ?",
    to: "group.cancel = false ?",
  },
  "a restart forgets part of an order": {
    storm: "order no demand twice",
    file: "memory/stored.ts",
    from: "orders: stored.orders,",
    to: "orders: stored.orders.map((order) => ({ ...order, nodes: order.nodes.slice(1) })),",
  },
  "followers are left behind": {
    storm: "storm of affinities",
    file: "disruption/methods/relocation/follow-move.ts",
    from: "const next = strays.filter((pod) => isHost || !waits(pod));",
    to: "const next = [];",
  },
  "a person's cordon is taken for ours": {
    storm: "storm of cordons",
    file: "runtime/taint-reconciler.ts",
    from: "const ours = isOurCordon(node);",
    to: "const ours = node.cordoned;",
  },
  "a budget must allow all of a node's pods at once": {
    storm: "storm of budgets",
    file: "disruption/pdb-tracker.ts",
    from: "together ? charged.length : 1",
    to: "charged.length",
  },
  "the limit on drains is not applied": {
    storm: "storm of budgets",
    file: "disruption/disruption-budgets.ts",
    from: "all < maxDrains",
    to: "true",
  },
  "a replacement does not wait for its nodes": {
    storm: "storm of replacement",
    file: "disruption/replace.ts",
    from: '? "ready" : "booting"',
    to: '? "ready" : "ready"',
  },
  "someone else's deletion cost is overwritten": {
    storm: "storm of steering",
    file: "runtime/deletion-costs.ts",
    from: "cost !== undefined && mark !== VERSION + cost",
    to: "false",
  },
  "a pool's maximum counts one order at a time": {
    storm: "storm of pools",
    file: "scale-up/builder.ts",
    from: "return { size: group.size, present,",
    to: "return { size: group.source.instanceTypes ? 0 : group.size, present,",
  },
  "a due node is drained before its pods have room": {
    storm: "storm of retirement",
    file: "disruption/methods/renewal/renewal.ts",
    from: "if (!room.fits(simNode)) return NO_ROOM;",
    to: "",
  },
  "launches do not count against a node budget": {
    storm: "storm of drift",
    file: "disruption/gate.ts",
    from: "return this.budgets(!this.commands.hasTurn(node.name));",
    to: "return this.budgets(false);",
  },
  "age is counted from the Node object": {
    storm: "storm of expiry",
    file: "disruption/methods/renewal/due.ts",
    from: "instance.launchedAt ?? node.createdAt",
    to: "node.createdAt",
  },
  "a listed condition is not heeded": {
    storm: "storm of repair",
    file: "disruption/methods/renewal/repair.ts",
    from: "each.status === status",
    to: "each.status !== status",
  },
  "a node budget holds a node under notice": {
    storm: "storm of interruptions",
    file: "disruption/command.ts",
    from: 'reason === "interrupted"',
    to: "false",
  },
  "a detached pod is evicted before its successor is ready": {
    storm: "storm of surge",
    file: "runtime/commands/surge.ts",
    from: "isLast || this.pdbs.blocker([pod])",
    to: "this.pdbs.blocker([pod])",
  },
  "a veto is not heeded": {
    storm: "storm of vetoes",
    file: "runtime/commands/approve.ts",
    from: 'verdict.action === "veto"',
    to: "false",
  },
};
