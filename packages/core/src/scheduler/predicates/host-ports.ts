import type { HostPort } from "../../model/shape.ts";
import type { SimulatedNode } from "../simulated-node.ts";
import type { Prepare } from "./check.ts";

const clash = (a: HostPort, b: HostPort) =>
  a.hostPort === b.hostPort &&
  a.protocol === b.protocol &&
  (a.hostIP === b.hostIP || a.hostIP === "0.0.0.0" || b.hostIP === "0.0.0.0");

export const hostPorts: Prepare = ({ shape }) =>
  shape.ports.map((port) => {
    const holder = (simNode: SimulatedNode) =>
      simNode.attached.find((pod) => pod.shape.ports.some((other) => clash(port, other)));
    return {
      passes: (simNode) => !holder(simNode),
      explain() {
        const subject = `${port.hostPort}/${port.protocol}`;
        return {
          code: "host-port",
          subject,
          wanted: "free",
          found: "in use",
          message: `host port ${subject} is in use`,
        };
      },
    };
  });
