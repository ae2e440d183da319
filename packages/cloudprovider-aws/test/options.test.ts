import { expect, it } from "vitest";
import { awsProvider } from "../src/index.ts";

const nodes = ["0:1:g"];

it.each([
  [undefined, "expected object"],
  [{}, "give discover"],
  [{ discover: [], nodes: [] }, "give discover"],
  [{ nodes, region: "x" }, "region: is not known"],
  [{ discover: "asg:tag=a" }, "discover: expected array"],
  [{ discover: ["mig:tag=a"] }, '"mig:tag=a"'],
  [{ discover: ["asg:tag="] }, '"asg:tag="'],
  [{ discover: ["asg:tag=a,,b"] }, '"asg:tag=a,,b"'],
  [{ discover: ["asg:tag==b"] }, '"asg:tag==b"'],
  [{ nodes: ["1:g"] }, "MIN:MAX:NAME"],
  [{ nodes: ["-1:2:g"] }, "MIN:MAX:NAME"],
  [{ nodes: ["3:2:g"] }, "minimum is above its maximum"],
  [{ nodes: ["0:1:g", "0:2:g"] }, "g twice"],
  [{ nodes, prices: { g: "1" } }, "prices.g: expected number"],
  [{ nodes, prices: { g: -1 } }, "prices.g: must be at least 0"],
  [{ nodes, launchInstances: "no" }, "launchInstances"],
  [{ nodes, clients: { s3: {} } }, "clients.s3"],
  [{ nodes, clients: { ec2: {} } }, "clients.ec2"],
  [{ nodes, clock: {} }, "clock"],
  [{ nodes, logger: console.log }, "logger"],
])("refuses %j", (options, complaint) => {
  expect(() => awsProvider(options)).toThrow(
    expect.objectContaining({ code: "invalid-option", message: expect.stringContaining(complaint) }),
  );
});
