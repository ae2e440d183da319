import {
  type _InstanceType,
  CreateFleetCommand,
  type CreateFleetRequest,
  type CreateFleetResult,
} from "@aws-sdk/client-ec2";
import type { CapacityType, Server } from "@bellows/core";
import type { Batch, LaunchLog } from "@bellows/core/internal";
import type { Read } from "../context.ts";
import { failureKind } from "../failure-kinds.ts";
import { codeOf, explain, isThrottled, sendOnce, wasRejected } from "../requests.ts";
import { digest } from "../template/templates.ts";
import type { FleetPool } from "./catalogue.ts";

// Launches an order as instant fleets: one call for each capacity type, in the order of the choices.

const MOST_OVERRIDES = 300;
/** EC2 takes no higher minimum. */
const MOST_ATOMIC = 1000;
const TAGGED = ["instance", "volume", "network-interface", "fleet"] as const;

type Launch = NonNullable<FleetPool["launch"]>;

/** It names every subnet of the zone, so that EC2 passes over a full one. The same order gives the same request. */
export function requestFor(
  { order, tags }: Batch,
  launch: Launch,
  capacityType: CapacityType,
  count: number,
): CreateFleetRequest {
  const subnets = [...launch.subnets].flatMap(([id, zone]) => (zone === order.zone ? id : [])).sort();
  const Overrides = order.choices
    .filter((choice) => choice.capacityType === capacityType)
    .flatMap(({ instanceType }, Priority) =>
      subnets.map((SubnetId) => ({
        InstanceType: instanceType as _InstanceType,
        SubnetId,
        ImageId: launch.imageId,
        Priority,
      })),
    );
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  const whole = order.atomic && { MinTargetCapacity: Math.min(count, MOST_ATOMIC), SingleAvailabilityZone: true };
  return {
    Type: "instant",
    TargetCapacitySpecification: { TotalTargetCapacity: count, DefaultTargetCapacityType: capacityType },
    ...(capacityType === "spot"
      ? { SpotOptions: { AllocationStrategy: "price-capacity-optimized", ...whole } }
      : { OnDemandOptions: { AllocationStrategy: "prioritized", ...whole } }),
    LaunchTemplateConfigs: [
      {
        LaunchTemplateSpecification: { LaunchTemplateId: launch.templateId, Version: launch.version },
        Overrides: Overrides.slice(0, MOST_OVERRIDES),
      },
    ],
    TagSpecifications: TAGGED.map((ResourceType) => ({ ResourceType, Tags })),
  };
}

/** The order's key is the token of its first request. A token may not be used for another, so the rest get one of their own. */
async function createFleet({ clients, signal }: Read, key: string, request: CreateFleetRequest, isFirst: boolean) {
  const send = (ClientToken: string) =>
    sendOnce(new CreateFleetCommand({ ...request, ClientToken }), (command) =>
      clients.ec2.send(command, { abortSignal: signal }),
    );
  const derived = `${key.slice(0, 47)}-${digest([key, request])}`;
  if (!isFirst) return send(derived);
  // Nothing is sent again until the listing has had time to show what the earlier request launched.
  return send(key).catch((error) =>
    codeOf(error) === "IdempotentParameterMismatch" ? send(derived) : Promise.reject(error),
  );
}

/** A shortage is no error, and errors come beside instances, so only the ids count. */
function report(
  { order, tags }: Batch,
  capacityType: CapacityType,
  result: CreateFleetResult,
  log: LaunchLog,
): Server[] {
  const { zone } = order;
  const servers = (result.Instances ?? []).flatMap(({ InstanceIds = [], InstanceType: instanceType }) =>
    InstanceIds.map(
      (id): Server => ({
        id,
        state: "starting",
        providerId: `aws:///${zone}/${id}`,
        zone,
        instanceType,
        capacityType,
        tags,
      }),
    ),
  );
  const told = new Set<string | undefined>(servers.map(({ instanceType }) => instanceType));
  for (const { ErrorCode = "", ErrorMessage, LaunchTemplateAndOverrides } of result.Errors ?? []) {
    const instanceType = LaunchTemplateAndOverrides?.Overrides?.InstanceType;
    if (told.size < told.add(instanceType).size)
      log.failed({
        instanceType,
        capacityType,
        kind: failureKind(ErrorCode),
        message: `${ErrorCode}: ${ErrorMessage}`,
      });
  }
  return servers;
}

export async function launchFleets(
  call: Read,
  batch: Batch,
  launch: Launch | undefined,
  log: LaunchLog,
): Promise<void> {
  const { order, pool } = batch;
  if (!launch || ![...launch.subnets.values()].includes(order.zone ?? ""))
    return log.failed({ kind: "configuration", message: pool.malformed ?? `the pool has no subnet in ${order.zone}` });
  let left = batch.count;
  for (const [at, capacityType] of [...new Set(order.choices.map((choice) => choice.capacityType))].entries()) {
    if (left <= 0) return;
    call.signal.throwIfAborted();
    call.logger?.info(
      {
        pool: pool.name,
        zone: order.zone,
        capacityType,
        count: left,
        key: order.key,
      },
      "Launching instances",
    );
    log.sending(left);
    try {
      const result = await createFleet(call, order.key, requestFor(batch, launch, capacityType, left), at === 0);
      const servers = report(batch, capacityType, result, log);
      log.answered(left, servers);
      left -= servers.length;
    } catch (error) {
      if (!wasRejected(error)) throw error;
      log.answered(left, []);
      // Throttling says nothing of the offerings. The order is repeated in the next pass.
      if (isThrottled(error)) throw error;
      log.failed({ capacityType, kind: failureKind(codeOf(error)), message: explain(error).slice(0, 300) });
    }
  }
}
