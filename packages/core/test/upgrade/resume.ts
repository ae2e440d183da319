const signal = new AbortController().signal;

/** Starts an autoscaler on a saved cluster with its stored state, and says how things stand 20 minutes later. */
export async function resume(createSimulation, { now, options, state, objects }) {
  const sim = createSimulation({ start: now, options, objects });
  await sim.cluster.stateStore.save(JSON.stringify(state), undefined, signal);
  const endings = [];
  for (const name of ["drainAborted", "scaledDown", "relocationFinished", "replacementFinished", "fault"])
    sim.on(name, ({ outcome }) => endings.push([name, outcome].join(" ").trim()));
  await sim.advance("20m");
  await sim.stop();
  const { nodesByGroup, pendingPods, evictions } = sim.status();
  const taints = sim.nodes().flatMap(({ spec }) => spec.taints ?? []);
  const harmed = sim.stranded().filter(({ excuse }) => !excuse).length;
  return { nodesByGroup, launched: sim.cloud.history().launched, pendingPods, evictions, harmed, taints, endings };
}
