import { describe, expect, onTestFinished, test, vi } from "vitest";
import { decode } from "./bytes.ts";
import { failure, signal, startServer, throws } from "./server.ts";

async function start(options = {}) {
  const server = await startServer(options);
  onTestFinished(server.close);
  const provider = server.connect();
  const read = async () => (await provider.listGroups(signal))[0];
  const removal = async (mode = "shrink", count = 1) => ({
    group: "workers",
    mode,
    instances: (await read()).instances.slice(0, count).map(({ id }) => ({ id })),
  });
  return { ...server, provider, read, removal };
}
const order = { key: "k", group: "workers", zone: "a", count: 2, expectedSize: 1 };
const OPTIONAL = ["NodeGroupTemplateNodeInfo", "NodeGroupGetOptions", "PricingNodePrice"];
const outcomes = (answers) => answers.map(({ outcome }) => outcome);

describe.each(["1.31", "1.35"])("in the form of %s", (form) => {
  test("reads the template, zone and price, and takes no echoed default for an option", async () => {
    const { read, clock } = await start({ form });
    const id = "fake:///a/workers-00001";
    expect(await read()).toEqual({
      ...{ name: "workers", readAt: clock.now(), minSize: 0, maxSize: 100, targetSize: 1, zones: ["a"] },
      template: {
        labels: { "bellows/node-group": "workers", disk: "ssd", "topology.kubernetes.io/zone": "a" },
        taints: [{ key: "dedicated", value: "batch", effect: "NoSchedule" }],
        allocatable: { cpu: "3920m", memory: "14Gi" },
      },
      instances: [{ id, providerId: id, state: "running" }],
      ...{ failures: [], pricePerHour: 0.25, revision: expect.any(String) },
    });
  });

  test("reads a group's own options, even those that equal the usual defaults", async () => {
    const { read, override } = await start({ form });
    const own = form === "1.31" ? { 3: { 1: 600e9 }, 5: { 1: 90.5e9 } } : { 8: { 1: 600 }, 10: { 1: 90, 2: 5e8 } };
    override.NodeGroupGetOptions = (_, usual) => ({ 1: { ...usual()[1], 1: { double: 0.5 }, ...own } });
    expect((await read()).options).toEqual({ utilizationThreshold: 0.5, unneededMs: 600_000, bootTimeoutMs: 90_500 });
  });
});

describe("listing", () => {
  test.each([
    ["UNIMPLEMENTED", "no such method"],
    ["UNKNOWN", "GetOptions not implemented"],
  ])("does without optional calls that answer %s", async (code, details) => {
    const { read, override } = await start();
    for (const name of OPTIONAL) override[name] = throws(code, details);
    const { name, readAt, minSize, maxSize, targetSize, instances, ...rest } = await read();
    expect(rest).toEqual({ zones: [], template: {}, failures: [] });
  });

  test("keeps the last template through a failure, with a warning, and asks once a minute", async () => {
    const { read, override, clock, sent, connect } = await start();
    const first = await read();
    override.NodeGroupTemplateNodeInfo = throws("UNAVAILABLE", "busy");
    await read();
    expect(sent("NodeGroupTemplateNodeInfo")).toHaveLength(2);
    await clock.advance(60_000);
    const warnings = [expect.stringMatching(/NodeGroupTemplateNodeInfo of workers .* busy/)];
    expect(await read()).toEqual({ ...first, readAt: clock.now(), warnings });
    await expect(connect().listGroups(signal)).rejects.toMatchObject({ code: "provider-failed" });
  });

  test("says that a group scales only to zero or its maximum", async () => {
    const { read, override } = await start();
    override.NodeGroupGetOptions = (_, usual) => ({ 1: { ...usual()[1], 6: true, 7: true } });
    expect(await read()).toMatchObject({
      zeroOrMax: true,
      options: { ignoreDaemonSetUtilization: true },
    });
  });

  test("tells machines from entries that have none, and dates a failure from its first sight", async () => {
    const { read, override, clock } = await start();
    override.NodeGroupNodes = () => ({
      1: [
        { 1: "gce://p/z/placeholder-pool-1" },
        { 1: "aws:///a/i-placeholder-workers-1", 2: { 1: 2 } },
        { 1: "sold-out", 2: { 1: 2, 2: { 1: "POOL_EXHAUSTED", 3: 1 } } },
        { 1: "over", 2: { 1: 2, 2: { 1: "QUOTA_EXCEEDED", 2: "cpus", 3: 1 } } },
        { 1: "broken", 2: { 1: 2, 2: { 1: "BAD_IMAGE", 3: 99 } } },
        { 1: "sick", 2: { 1: 1, 2: { 1: "ANYTHING", 3: 1 } } },
        { 1: "leaving", 2: { 1: 3 } },
      ],
    });
    const at = clock.now();
    await read();
    await clock.advance(5000);
    const { instances, failures } = await read();
    expect(instances.map(({ id, state }) => `${id} ${state}`)).toEqual([
      "gce://p/z/placeholder-pool-1 running",
      "broken starting",
      "sick running",
      "leaving stopping",
    ]);
    expect(failures).toEqual([
      { kind: "capacity", at, message: "POOL_EXHAUSTED" },
      { kind: "quota", at, message: "QUOTA_EXCEEDED: cpus" },
      { kind: "configuration", at, message: "BAD_IMAGE" },
    ]);
  });

  test.each([
    ["NodeGroups", () => Buffer.from([10, 200, 1]), /NodeGroups at .*INTERNAL/],
    ["NodeGroups", () => ({ 1: [{ 1: "x" }, { 1: "x" }] }), /two groups with the id x/],
    ["Refresh", throws("UNKNOWN", "no credentials"), /Refresh at .*no credentials/],
  ])("rejects a bad answer to %s, and goes on", async (name, answer, message) => {
    const { read, override } = await start();
    override[name] = answer;
    await expect(read()).rejects.toMatchObject({ code: "provider-failed", message: expect.stringMatching(message) });
    delete override[name];
    expect((await read()).name).toBe("workers");
  });

  test("gives up on a server that hangs", async () => {
    const { connect, override } = await start();
    override.Refresh = () => new Promise(() => {});
    await expect(connect({ timeoutMs: 20 }).listGroups(signal)).rejects.toMatchObject({ code: "timeout" });
  });
});

describe("ordering", () => {
  test("does not send an order again while the server may still be at it", async () => {
    const { provider, override, sent, targetSize } = await start();
    let finish;
    override.NodeGroupIncreaseSize = (_, usual) => new Promise(() => (finish = usual));
    const stop = new AbortController();
    const first = provider.addNodes(order, stop.signal);
    await vi.waitUntil(() => finish, { timeout: 60_000 });
    stop.abort();
    expect((await first).outcome).toBe("unknown");
    expect((await provider.addNodes(order, signal)).outcome).toBe("unknown");
    finish();
    expect(await provider.addNodes(order, signal)).toEqual({ outcome: "accepted" });
    expect([sent("NodeGroupIncreaseSize").length, targetSize()]).toEqual([1, 3]);
  });

  test("closes only once the server has finished a write that was aborted", async () => {
    const { provider, override, targetSize } = await start();
    let finish;
    override.NodeGroupIncreaseSize = (_, usual) => new Promise((resolve) => (finish = resolve)).then(usual);
    const stop = new AbortController();
    const ordering = provider.addNodes(order, stop.signal);
    await vi.waitUntil(() => finish, { timeout: 60_000 });
    stop.abort();
    await ordering;
    const sizeOnceClosed = provider.close().then(targetSize);
    await provider.listGroups(signal);
    finish();
    expect(await sizeOnceClosed).toBe(3);
  });

  test("sends it again once it has had its time", async () => {
    const { provider, override, clock, targetSize } = await start();
    override.NodeGroupIncreaseSize = throws("UNAVAILABLE", "reset");
    await provider.addNodes(order, signal);
    delete override.NodeGroupIncreaseSize;
    await clock.advance(119_000);
    expect((await provider.addNodes(order, signal)).outcome).toBe("unknown");
    await clock.advance(1000);
    expect([(await provider.addNodes(order, signal)).outcome, targetSize()]).toEqual(["accepted", 3]);
  });

  test.each([
    ["UNKNOWN", "vCPU quota reached", "quota"],
    ["UNKNOWN", "InsufficientInstanceCapacity", "capacity"],
    ["RESOURCE_EXHAUSTED", "sold out", "capacity"],
    ["UNKNOWN", "no such image", "configuration"],
  ])("takes %s, %s for a refusal of kind %s", async (code, details, kind) => {
    const { provider, override } = await start();
    override.NodeGroupIncreaseSize = throws(code, details);
    expect(await provider.addNodes(order, signal)).toEqual({
      outcome: "refused",
      kind,
      message: expect.stringContaining(details),
    });
  });

  test("reports an order that failed halfway as partial", async () => {
    const { provider, override, cloud } = await start();
    override.NodeGroupIncreaseSize = () => cloud.resize("workers", 2) ?? Promise.reject(failure("UNKNOWN", "quota"));
    expect(await provider.addNodes(order, signal)).toMatchObject({ outcome: "partial", count: 1, kind: "quota" });
  });
});

describe("removing", () => {
  test("names a node by provider id and name, and an unregistered instance by its id", async () => {
    const { provider, removal, sent } = await start({ group: { running: 2 } });
    const request = await removal("shrink", 2);
    const [first, second] = request.instances;
    first.nodeName = "node-1";
    await provider.removeInstances({ ...request, instances: [first, second, second] }, signal);
    const nodes = sent("NodeGroupDeleteNodes")[0][1].map((node) => Object.values(decode(node)).map(String));
    expect(nodes).toEqual([
      [first.id, "node-1"],
      [second.id, second.id],
    ]);
  });

  test("shrinks once on a server that lists a deleted instance as running", async () => {
    const { provider, removal, override, connect, targetSize, read } = await start({ group: { running: 3 } });
    override.NodeGroupNodes = (_, usual) => ({ 1: usual()[1].map((instance) => ({ 1: instance[1] })) });
    const request = await removal();
    await provider.removeInstances(request, signal);
    expect(outcomes(await provider.removeInstances(request, signal))).toEqual(["removed"]);
    expect((await read()).instances.map(({ state }) => state)).toEqual(["running", "running", "stopping"]);
    expect(outcomes(await connect().removeInstances(request, signal))).toEqual(["unknown"]);
    expect(targetSize()).toBe(2);
  });

  test("is not held up for good by a group that lists more than its target", async () => {
    const { provider, removal, override, clock } = await start({ group: { running: 3 } });
    override.NodeGroupNodes = (_, usual) => ({ 1: [...(usual()[1] ?? []), { 1: "standby" }] });
    const request = await removal();
    await clock.advance(120_000);
    expect(outcomes(await provider.removeInstances(request, signal))).toEqual(["removed"]);
  });

  test("answers for each instance when the server fails halfway", async () => {
    const { provider, removal, override, cloud } = await start({ group: { running: 3 } });
    override.NodeGroupDeleteNodes = () => cloud.resize("workers", 2) ?? Promise.reject(failure("UNKNOWN", "protected"));
    expect(outcomes(await provider.removeInstances(await removal("shrink", 2), signal))).toEqual([
      "removed",
      "refused",
    ]);
  });

  test("replaces an instance of a group at its minimum", async () => {
    const { provider, removal, targetSize, cloud } = await start({ group: { minSize: 1 } });
    expect(outcomes(await provider.removeInstances(await removal("replace"), signal))).toEqual(["removed"]);
    expect([targetSize(), cloud.history().launched, cloud.history().terminated]).toEqual([1, 1, 1]);
  });

  test("does not grow a group at its minimum for a replacement that it keeps refusing", async () => {
    const { provider, removal, targetSize, override } = await start({ group: { minSize: 1 } });
    override.NodeGroupDeleteNodes = throws("UNKNOWN", "protected");
    const request = await removal("replace");
    for (let n = 0; n < 3; n++) expect(outcomes(await provider.removeInstances(request, signal))).toEqual(["refused"]);
    expect(targetSize()).toBe(2);
  });
});

describe("cancelling", () => {
  test("gives placeholders up by name, on a server that will not lower the size past them", async () => {
    const { provider, cloud, override, read, targetSize } = await start({ placeholders: true });
    override.NodeGroupDecreaseTargetSize = throws("UNKNOWN", "attempt to delete existing nodes");
    cloud.stockout({ group: "workers", report: "later" });
    await provider.addNodes(order, signal);
    expect(await read()).toMatchObject({ targetSize: 3, instances: [{}], failures: [{ kind: "capacity" }] });
    const answer = await provider.cancelCapacity({ group: "workers", count: 2, expectedSize: 3 }, signal);
    expect([answer, targetSize(), cloud.history().terminated]).toEqual([{ outcome: "cancelled", count: 2 }, 1, 0]);
  });

  test("does not lower the size twice when the server shows a cancellation late", async () => {
    const { provider, cloud, override, targetSize } = await start();
    cloud.stockout({ group: "workers", report: "silent" });
    await provider.addNodes(order, signal);
    override.NodeGroupTargetSize = () => ({ 1: 3 });
    const cancellation = { group: "workers", count: 2, expectedSize: 3 };
    await provider.cancelCapacity(cancellation, signal);
    expect((await provider.cancelCapacity(cancellation, signal)).outcome).toBe("unknown");
    expect([targetSize(), cloud.history().terminated]).toEqual([1, 0]);
  });
});

test("a deletion carries the node's labels and annotations", async () => {
  const { provider, removal, override } = await start();
  const sent = [];
  override.NodeGroupDeleteNodes = (request, usual) => sent.push(decode(request[1][0])) && usual();
  const { instances, ...rest } = await removal();
  const node = { nodeName: "n", labels: { "doks.digitalocean.com/node-id": "7" }, annotations: { kwok: "yes" } };
  await provider.removeInstances({ ...rest, instances: [{ ...instances[0], ...node }] }, signal);
  const pairs = (entries) => Object.fromEntries(entries.map(decode).map((pair) => [String(pair[1]), String(pair[2])]));
  expect(sent.map((ref) => [pairs(ref[3]), pairs(ref[4])])).toEqual([[node.labels, node.annotations]]);
});
