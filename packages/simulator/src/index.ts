export type { ApiObject, Node, Pod } from "./api/objects.ts";
export type { CallFault } from "./api/server.ts";
export { createSimulation } from "./simulation.ts";
export type { Simulation, SimulationConfig, SimulationStatus, StrandedPod } from "./types.ts";
