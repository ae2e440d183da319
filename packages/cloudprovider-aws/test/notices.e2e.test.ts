// The queue is moto's. The groups are the stand-in's.
import { CreateQueueCommand, GetQueueAttributesCommand, SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { startMoto } from "../../testbed/src/aws/index.ts";
import { findPrograms, waitFor } from "../../testbed/src/index.ts";
import { awsProvider } from "../src/index.ts";
import { setUp, signal } from "./setup.ts";

const programs = await findPrograms("moto");

describe.skipIf(!programs)("an interruption queue", () => {
  let moto;
  let sqs;
  let queues = 0;
  beforeAll(async () => {
    moto = await startMoto(programs);
    sqs = new SQSClient({
      endpoint: moto.endpoint,
      region: "us-east-1",
      credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
      defaultsMode: "standard",
    });
  });
  afterAll(() => moto?.stop());

  async function world() {
    const { aws, clock, connect } = await setUp();
    aws.addGroup("g", { size: 3 });
    const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: `queue-${++queues}` }));
    async function listener() {
      const own = connect({ interruptionQueue: QueueUrl, clients: { ...aws.clients(), sqs } });
      const ids = (await own.read()).instances.map(({ id }) => id);
      const [stop, wakes] = [new AbortController(), []];
      const ended = own.provider.watchNotices(() => wakes.push(1), stop.signal).catch(() => {});
      onTestFinished(() => stop.abort());
      const notices = async () => (await own.read()).instances.map(({ notice }) => notice);
      return { ids, wakes, notices, stop: () => Promise.resolve(stop.abort()).then(() => ended) };
    }
    const sendText = (MessageBody) => sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
    const send = (type, detail, at = clock.now()) =>
      sendText(JSON.stringify({ version: "0", "detail-type": type, time: new Date(at).toISOString(), detail }));
    async function left() {
      const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ["All"] }));
      return Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
    }
    return { clock, listener, send, sendText, left };
  }
  const SPOT = "EC2 Spot Instance Interruption Warning";

  it("turns events into notices, wakes once for each, and deletes what does not matter", async () => {
    const { clock, listener, send, sendText, left } = await world();
    const { ids, wakes, notices } = await listener();
    const [now, start] = [clock.now(), clock.now() + 86_400_000];
    const health = { service: "EC2", eventTypeCategory: "scheduledChange", startTime: new Date(start).toUTCString() };
    await send(SPOT, { "instance-id": ids[0], "instance-action": "terminate" });
    await send(SPOT, { "instance-id": ids[0], "instance-action": "terminate" });
    await send("AWS Health Event", {
      ...health,
      affectedEntities: [{ entityValue: "i-stranger" }, { entityValue: ids[1] }],
    });
    await send("AWS Health Event", { ...health, statusCode: "closed", affectedEntities: [{ entityValue: ids[2] }] });
    await send("EC2 Instance Rebalance Recommendation", { "instance-id": ids[2] });
    await send("EC2 Instance State-change Notification", { "instance-id": ids[2], state: "running" });
    await send("EC2 Instance State-change Notification", { "instance-id": ids[2], state: "stopped" }, now - 600_000);
    await send(SPOT, { "instance-id": "i-stranger" }, now - 121_000);
    await sendText("not JSON");
    await waitFor("the rest to be deleted", async () => (await left()) === 3 && wakes.length >= 2);
    expect(await notices()).toEqual([
      { kind: "reclaim", deadline: now + 120_000 },
      { kind: "maintenance", deadline: start },
      undefined,
    ]);
    expect(wakes).toHaveLength(2);
    await clock.advance(300_000);
    expect((await notices()).map(Boolean)).toEqual([false, true, false]);
  });

  it("leaves a notice for the next process to find", async () => {
    const { listener, send } = await world();
    const first = await listener();
    await send(SPOT, { "instance-id": first.ids[0] });
    await waitFor("the notice", () => first.wakes.length > 0);
    await first.stop();
    const second = await listener();
    // The first one's last poll may hide the message once more.
    await waitFor("the notice again", () => second.wakes.length > 0, { timeoutMs: 100_000 });
    expect((await second.notices())[0]).toMatchObject({ kind: "reclaim" });
  });

  it("names a queue that is not there, and refuses a name in place of a URL", async () => {
    const options = { nodes: ["0:1:g"], clients: { ...moto.clients(), sqs } };
    const provider = awsProvider({ ...options, interruptionQueue: `${moto.endpoint}/123456789012/none` });
    await expect(provider.watchNotices(() => {}, signal)).rejects.toThrow(
      /^Reading the interruption queue: .*(NonExistent|DoesNotExist)/,
    );
    expect(() => awsProvider({ ...options, interruptionQueue: "name" })).toThrow(
      "interruptionQueue: expected the queue's URL",
    );
  });
});
