import type { Account } from "./account.ts";
import type { Actions } from "./auto-scaling-reads.ts";
import { TYPES, ZONES } from "./catalog.ts";
import { AwsError, type Query } from "./wire.ts";

// EC2 Fleet and its instances, subnets and prices.

export interface FleetInstance {
  id: string;
  zone: string;
  type: string;
  spot: boolean;
  state: "pending" | "running" | "stopped" | "shutting-down" | "terminated";
  tags: Record<string, string>;
  launchedAt: number;
  endedAt?: number;
  template: string;
}

/** Makes the matching overrides fail, once `after` more instances have launched from them. */
export interface FleetShortage {
  type?: string;
  zone?: string;
  subnet?: string;
  spot?: boolean;
  after?: number;
  code?: string;
}

/** A test plays AWS, or a person, by changing it. */
export class Fleets {
  readonly instances: FleetInstance[] = [];
  shortages: FleetShortage[] = [];
  /** Zones by subnet id. */
  readonly subnets = new Map(ZONES.map((zone) => [`subnet-${zone.at(-1)}`, zone]));
  /** `TYPE ZONE` for each type that a zone lacks. */
  readonly unsold = new Set<string>();
  /** Spot's share of the on-demand price. */
  spotShare = 0.4;
  /** How long DescribeInstances misses a launch or a termination. */
  lagMs = 0;
  pageSize = 1000;
  /** Whether a token is remembered. AWS does not say for how long it is. */
  keepsTokens = true;
  readonly tokens = new Map<string, { request: string; reply: object }>();

  /** Moves instances on by one state. */
  tick(): void {
    for (const instance of this.instances) {
      if (instance.state === "pending") instance.state = "running";
      if (instance.state === "shutting-down") instance.state = "terminated";
    }
  }

  live = (): FleetInstance[] => this.instances.filter(({ state }) => state === "pending" || state === "running");
}

/** Made up, but near the list prices of the m5 family. */
export function onDemandPrice(type: string): number {
  const { vcpus = 0, memoryGiB = 0, gpus } = TYPES[type] ?? {};
  return Number((vcpus * 0.034 + memoryGiB * 0.0035 + (gpus?.count ?? 0) * 0.35).toFixed(4));
}

/** Each zone is a little dearer than the one before. */
export const spotPrice = ({ spotShare }: Fleets, type: string, zone: string): number =>
  Number((onDemandPrice(type) * spotShare * (1 + 0.01 * ZONES.indexOf(zone))).toFixed(5));

const filterOf = (query: Query, name: string) =>
  query
    .entriesOf("Filter")
    .flatMap((entry) => (query.text(`${entry}.Name`) === name ? query.list(`${entry}.Value`) : []));

function overridesOf({ fleets }: Account, query: Query, spot: boolean) {
  const overrides = query.entriesOf("LaunchTemplateConfigs.1.Overrides").map((entry) => {
    const [type, subnet] = [query.text(`${entry}.InstanceType`), query.text(`${entry}.SubnetId`)];
    const zone = fleets.subnets.get(subnet);
    if (!zone) throw new AwsError("InvalidSubnetID.NotFound", `The subnet ID '${subnet}' does not exist`);
    return { type, subnet, zone, priority: Number(query.get(`${entry}.Priority`) ?? Infinity) };
  });
  if (overrides.length === 0 || overrides.length > 300)
    throw new AwsError("InvalidFleetConfig", "Give 1 to 300 overrides");
  const strategy = query.get(`${spot ? "Spot" : "OnDemand"}Options.AllocationStrategy`);
  return overrides.sort((a, b) =>
    strategy === "prioritized" ? a.priority - b.priority : onDemandPrice(a.type) - onDemandPrice(b.type),
  );
}

function createFleet(account: Account, query: Query): object {
  const { fleets } = account;
  if (query.text("Type") !== "instant")
    throw new AwsError("InvalidParameterValue", "The stand-in has instant fleets only");
  const specification = "LaunchTemplateConfigs.1.LaunchTemplateSpecification";
  const [id, version] = [query.text(`${specification}.LaunchTemplateId`), query.text(`${specification}.Version`)];
  if (!account.templates.get(id.slice("lt-".length))?.[Number(version) - 1])
    throw new AwsError("InvalidLaunchTemplateId.VersionNotFound", `${id} has no version ${version}`);
  const spot = query.text("TargetCapacitySpecification.DefaultTargetCapacityType") === "spot";
  const tagged = query
    .entriesOf("TagSpecification")
    .find((entry) => query.text(`${entry}.ResourceType`) === "instance");
  const tags = Object.fromEntries(
    query.entriesOf(`${tagged}.Tag`).map((tag) => [query.text(`${tag}.Key`), query.text(`${tag}.Value`)]),
  );
  let left = Number(query.text("TargetCapacitySpecification.TotalTargetCapacity"));
  const options = spot ? "SpotOptions" : "OnDemandOptions";
  const minimum = Number(query.text(`${options}.MinTargetCapacity`));
  const before = { launched: fleets.instances.length, shortages: fleets.shortages.map((each) => ({ ...each })) };
  const [fleetInstanceSet, errorSet]: [object[], object[]] = [[], []];
  for (const { type, subnet, zone } of overridesOf(account, query, spot)) {
    if (left === 0) break;
    const own = { type, zone, subnet, spot };
    const shortage = fleets.unsold.has(`${type} ${zone}`)
      ? { code: "Unsupported" }
      : fleets.shortages.find((each) =>
          (["type", "zone", "subnet", "spot"] as const).every((key) => (each[key] ?? own[key]) === own[key]),
        );
    const count = shortage ? Math.min(left, shortage.after ?? 0) : left;
    if (shortage?.after) shortage.after -= count;
    const instanceIds = Array.from({ length: count }, () => account.newInstanceId());
    for (const instance of instanceIds)
      fleets.instances.push({
        id: instance,
        zone,
        type,
        spot,
        state: "pending",
        tags,
        launchedAt: account.clock.now(),
        template: `${id}:${version}`,
      });
    left -= count;
    const about = {
      launchTemplateAndOverrides: { overrides: { instanceType: type, subnetId: subnet } },
      lifecycle: spot ? "spot" : "on-demand",
    };
    if (count > 0) fleetInstanceSet.push({ ...about, instanceIds, instanceType: type });
    if (left > 0)
      errorSet.push({
        ...about,
        errorCode: shortage?.code ?? "InsufficientInstanceCapacity",
        errorMessage: `No ${type} in ${zone}`,
      });
  }
  if (fleets.instances.length - before.launched < minimum) {
    fleets.instances.length = before.launched;
    fleets.shortages = before.shortages;
    fleetInstanceSet.length = 0;
  }
  return { fleetId: "fleet-1", fleetInstanceSet, errorSet };
}

export const fleetActions: Actions = {
  CreateFleet(account, query) {
    const { tokens, keepsTokens } = account.fleets;
    const token = query.text("ClientToken");
    if (token.length > 64) throw new AwsError("InvalidParameterValue", "A token has at most 64 characters");
    const earlier = keepsTokens ? tokens.get(token) : undefined;
    if (earlier && earlier.request !== String(query))
      throw new AwsError("IdempotentParameterMismatch", "The token was used for another request");
    const reply = earlier?.reply ?? createFleet(account, query);
    tokens.set(token, { request: String(query), reply });
    return reply;
  },

  DescribeInstances({ fleets, clock }, query) {
    const seenUntil = clock.now() - fleets.lagMs;
    const tagFilters = query.entriesOf("Filter").map((entry) => query.text(`${entry}.Name`));
    const matching = fleets.instances.filter(
      ({ launchedAt, tags }) =>
        launchedAt <= seenUntil &&
        tagFilters.every((name) => filterOf(query, name).includes(tags[name.slice("tag:".length)] ?? "")),
    );
    const [page, nextToken] = query.page(matching, fleets.pageSize);
    const reservationSet = page.map(({ id, zone, type, spot, state, tags, launchedAt, endedAt = -Infinity }) => ({
      instancesSet: [
        {
          instanceId: id,
          instanceType: type,
          instanceState: { name: endedAt > seenUntil ? "running" : state },
          placement: { availabilityZone: zone },
          instanceLifecycle: spot ? "spot" : undefined,
          launchTime: new Date(launchedAt),
          tagSet: Object.entries(tags).map(([key, value]) => ({ key, value })),
        },
      ],
    }));
    return { reservationSet, nextToken };
  },

  TerminateInstances({ fleets, clock }, query) {
    const instances = query.list("InstanceId").map((id) => {
      const instance = fleets.instances.find((each) => each.id === id);
      if (!instance) throw new AwsError("InvalidInstanceID.NotFound", `The instance ID '${id}' does not exist`);
      return instance;
    });
    const instancesSet = instances.map((instance) => {
      const previousState = { name: instance.state };
      if (instance.endedAt === undefined) Object.assign(instance, { state: "shutting-down", endedAt: clock.now() });
      return { instanceId: instance.id, previousState, currentState: { name: instance.state } };
    });
    return { instancesSet };
  },

  DescribeSubnets: ({ fleets }, query) => ({
    subnetSet: [...fleets.subnets]
      .filter(([id]) => filterOf(query, "subnet-id").includes(id))
      .map(([subnetId, availabilityZone]) => ({ subnetId, availabilityZone })),
  }),

  DescribeInstanceTypeOfferings({ fleets }, query) {
    const all = filterOf(query, "location").flatMap((location) =>
      Object.keys(TYPES).flatMap((instanceType) =>
        fleets.unsold.has(`${instanceType} ${location}`) ? [] : { instanceType, location },
      ),
    );
    const [instanceTypeOfferingSet, nextToken] = query.page(all, 10);
    return { instanceTypeOfferingSet, nextToken };
  },

  /** Gives each price in force, followed by an older one. */
  DescribeSpotPriceHistory({ fleets, clock }, query) {
    const all = query.list("InstanceType").flatMap((instanceType) =>
      ZONES.filter((zone) => !fleets.unsold.has(`${instanceType} ${zone}`)).flatMap((availabilityZone) => [
        {
          instanceType,
          availabilityZone,
          spotPrice: spotPrice(fleets, instanceType, availabilityZone),
          timestamp: new Date(clock.now() - 60_000),
        },
        { instanceType, availabilityZone, spotPrice: 99, timestamp: new Date(clock.now() - 86_400_000) },
      ]),
    );
    const [spotPriceHistorySet, nextToken] = query.page(all, 25);
    return { spotPriceHistorySet, nextToken };
  },
};
