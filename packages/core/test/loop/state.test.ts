import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readMemory, writeMemory } from "../../src/memory/stored.ts";
import { deployment, intercept, pool, ready, signal, start, times, until, writesTo } from "./support.ts";

const NEEDS_TWO = { groups: [pool("main")], objects: [deployment("web", 2, { cpu: "3" })] };
const stored = (sim) => sim.cluster.stateStore.load(signal);
const codes = (seen) => [...new Set(seen.fault.map(({ error }) => error.code))];

// Clusters hold state of this version. Never change the fixture: add one for each new version.
const VERSION_1 = readFileSync(new URL("fixtures/state-v1.json", import.meta.url), "utf8");

test("state of version 1 opens whole, with what was in flight as commands", () => {
  const { drains, move, swap, ...rest } = JSON.parse(VERSION_1);
  const stored = writeMemory(readMemory(JSON.parse(VERSION_1)));
  expect(stored).toMatchObject(rest);
  expect(stored.commands.map(({ action }) => action)).toEqual([...drains.map(() => "drain"), "move", "replace"]);
  const leaves = (value) => (typeof value === "object" ? Object.values(value ?? {}).flatMap(leaves) : [value]);
  const facts = [...drains, move, swap].flatMap(({ phase, purpose, orderedAt, ...others }) => leaves(others));
  expect(leaves(stored.commands)).toEqual(expect.arrayContaining(facts));
  expect(writeMemory(readMemory(stored))).toEqual(stored);
});

test("a command in a later release's words is forgotten, and the rest of the state opens", () => {
  const stored = writeMemory(readMemory(JSON.parse(VERSION_1)));
  const [first, ...others] = stored.commands;
  expect(readMemory({ ...stored, commands: [{ ...first, steps: ["teleport"] }, ...others] }).commands).toEqual(others);
});

test("an autoscaler goes on from state of version 1", async () => {
  const { sim, seen } = start({
    groups: [pool("main", { revision: "r7", zones: ["a", "b"] })],
    objects: [deployment("web", 1, { nodeSelector: { disk: "ssd" }, tolerations: [{ operator: "Exists" }] })],
  });
  await sim.cluster.stateStore.save(VERSION_1, undefined, signal);
  await until(sim, () => seen.scaledUp.some(({ pods }) => pods.length > 0));
  // Only the stored state knows of the label, and of the failure in zone a.
  expect([seen.scaledUp.at(-1), seen.fault]).toMatchObject([{ group: "main", zone: "b" }, []]);
});

test.each([
  ["is not JSON", "{ torn", /not JSON/],
  ["is damaged", JSON.stringify({ ...JSON.parse(VERSION_1), drains: [{ node: 7 }] }), /drains/],
  ["is from a later release", JSON.stringify({ version: 2 }), /version 2/],
])("state that %s is reported and left untouched, and nothing is done", async (_, text, cause) => {
  const { sim, seen } = start(NEEDS_TWO);
  await sim.cluster.stateStore.save(text, undefined, signal);
  const writes = writesTo(sim);
  await sim.advance("1m");
  expect([codes(seen), writes]).toEqual([["unreadable-state"], []]);
  expect(seen.fault[0].error.message).toMatch(cause);
  await sim.cluster.stateStore.clear(signal);
  await until(sim, () => ready(sim, "web").length === 2, 2);
});

test("after another process wrote the state, the plan is dropped and the next starts from theirs", async () => {
  const { sim, seen } = start({ ...NEEDS_TWO, objects: [] });
  await sim.advance("15s");
  const { text, revision } = await stored(sim);
  await sim.cluster.stateStore.save(JSON.stringify({ ...JSON.parse(text), sequence: 500 }), revision, signal);
  sim.apply(...NEEDS_TWO.objects);
  await until(sim, () => seen.fault.length > 0);
  expect([codes(seen), sim.cloud.history().launched]).toEqual([["state-conflict"], 0]);
  await until(sim, () => ready(sim, "web").length === 2, 2);
  expect([JSON.parse((await stored(sim)).text).sequence, sim.cloud.history().launched]).toEqual([501, 2]);
});

test("a write of the state whose reply is lost is not taken for another process's", async () => {
  const { sim, seen } = start(NEEDS_TWO);
  sim.failCalls({ calls: ["save"], times: 3, lostReply: true });
  await until(sim, () => ready(sim, "web").length === 2, 3);
  expect([codes(seen), sim.cloud.history().launched]).toEqual([["cluster-failed"], 2]);
});

function limitStore(sim, bytes) {
  intercept(sim, (name, [text], proceed) =>
    name === "save" && text.length > bytes ? Promise.resolve({ outcome: "too-large" }) : proceed(),
  );
}

test("state that is too large sheds what can be rebuilt, and says so", async () => {
  const objects = times(100, (i) => deployment(`app${i}`, 1, { cpu: `${10 + i}m`, memory: "1Mi" }));
  const { sim, seen } = start({ groups: [pool("main")], objects });
  limitStore(sim, 1500);
  await sim.advance("30s");
  sim.restart();
  await sim.advance("2m");
  expect(seen.warning.map(({ code }) => code)).toContain("state-trimmed");
  expect([sim.status().pendingPods, sim.cloud.history().launched, seen.fault]).toEqual([0, 2, []]);
});

test("if no state can be stored, nothing is ordered", async () => {
  const { sim, seen } = start(NEEDS_TWO);
  limitStore(sim, 10);
  await sim.advance("1m");
  expect(seen.fault[0].error.message).toMatch(/too large/);
  expect(sim.cloud.history().launched).toBe(0);
});
