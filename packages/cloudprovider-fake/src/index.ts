export { fakeCloud } from "./cloud.ts";
export { nodeOf } from "./machine.ts";
export type {
  AdoptedInstance,
  CallFault,
  FakeCloud,
  FakeCloudOptions,
  FakeGroup,
  FaultRates,
  Launch,
  Machine,
  MachineNode,
  Shortage,
  Termination,
  Timing,
  TrueMachine,
} from "./types.ts";
