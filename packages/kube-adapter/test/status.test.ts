import { createSnapshot, plan } from "@bellows/core";
import { nodeGroup } from "@bellows/core/testing";
import { load } from "js-yaml";
import { expect, it } from "vitest";
import { statusWording } from "../src/report/status-text.ts";

it("keeps the status of 2,500 groups within a ConfigMap, and leaves out only quiet ones", () => {
  const groups = Array.from({ length: 2500 }, (_, i) => nodeGroup(`group-${i}`, { targetSize: i === 999 ? 1 : 0 }));
  const { readAt: now } = groups[0];
  const text = statusWording()({
    plan: plan({ snapshot: createSnapshot(), groups, now }),
    at: now,
    acting: true,
    ordered: new Set(),
  });
  expect(Buffer.byteLength(text)).toBeLessThan(2 ** 20);
  const { nodeGroups, message } = load(text);
  expect(nodeGroups.at(-1)).toMatchObject({ name: "group-999", scaleUp: { status: "InProgress" } });
  expect(message).toBe(`${2500 - nodeGroups.length} node groups are left out for lack of room`);
});
