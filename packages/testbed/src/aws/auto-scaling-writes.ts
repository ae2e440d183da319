import type { Actions } from "./auto-scaling-reads.ts";
import { AwsError, invalid } from "./wire.ts";

export const autoScalingWrites: Actions = {
  SetDesiredCapacity(account, query) {
    const group = account.group(query.text("AutoScalingGroupName"));
    const desired = Number(query.text("DesiredCapacity"));
    if (desired > group.max) throw invalid(`New SetDesiredCapacity value ${desired} is above max value ${group.max}`);
    if (desired < group.min) throw invalid(`New SetDesiredCapacity value ${desired} is below min value ${group.min}`);
    group.desired = desired;
    return {};
  },

  LaunchInstances(account, query) {
    const group = account.group(query.text("AutoScalingGroupName"));
    const { behaviour } = account;
    const count = Number(query.text("RequestedCapacity"));
    const zones = query.list("AvailabilityZones");
    const [zone = ""] = zones;
    const token = query.text("ClientToken");
    if (!/^[\w/-]{1,64}$/.test(token)) throw invalid("The client token is malformed");
    const request = JSON.stringify([group.name, count, zones]);
    const earlier = account.launches.get(token);
    if (earlier?.request === request) return earlier.reply;
    if (earlier) throw new AwsError("IdempotentParameterMismatch", "The token was used with other parameters");

    const { launchConfiguration, nodegroup, aws } = group.spec;
    const { OnDemandPercentageAboveBaseCapacity: percent = 100, OnDemandBaseCapacity: base = 0 } =
      aws?.MixedInstancesPolicy?.InstancesDistribution ?? {};
    if (launchConfiguration || aws?.WarmPoolConfiguration || (percent < 100 && percent + base > 0)) {
      throw new AwsError("UnsupportedOperation", "The group does not support synchronous launches");
    }
    if (nodegroup && !behaviour.launchTakesManagedGroups) throw invalid("The group is managed by another service");
    if (zones.length !== 1 || !group.zones.includes(zone)) throw invalid("Name one of the group's zones");
    if (!(count >= 1 && count <= 100)) throw invalid("From 1 to 100 instances may be launched");
    if (behaviour.launchHeedsMaximum && group.desired + count > group.max)
      throw invalid("The max size would be exceeded");

    const results = Array.from({ length: count }, () => account.launch(group, zone));
    const ids = results.flatMap((result) => ("id" in result ? result.id : []));
    const failure = results.find((result) => "code" in result);
    if (query.text("RetryStrategy") === "retry-with-group-configuration") group.desired += count;
    else if (behaviour.launchRaisesDesired) group.desired += ids.length;
    const reply = {
      Instances: ids.length > 0 ? [{ AvailabilityZone: zone, InstanceIds: ids }] : [],
      Errors: failure ? [{ AvailabilityZone: zone, ErrorCode: failure.code, ErrorMessage: failure.message }] : [],
    };
    account.launches.set(token, { request, reply });
    return reply;
  },

  TerminateInstanceInAutoScalingGroup(account, query) {
    const id = query.text("InstanceId");
    for (const group of account.groups.values()) {
      const instance = group.instances.find((candidate) => candidate.id === id);
      if (!instance) continue;
      const repeat = instance.lifecycle.startsWith("Terminating");
      if (query.text("ShouldDecrementDesiredCapacity") === "true" && (!repeat || account.behaviour.repeatDecrements)) {
        if (group.desired <= group.min) throw invalid("Terminating the instance would violate the min size constraint");
        group.desired--;
      }
      instance.lifecycle = "Terminating";
      account.record(group, "Successful", `Terminating EC2 instance: ${id}`);
      return {};
    }
    throw invalid(`Instance Id not found - No managed instance found for instance ID: ${id}`);
  },

  SetInstanceProtection(account, query) {
    const group = account.group(query.text("AutoScalingGroupName"));
    const ids = query.list("InstanceIds");
    if (ids.length < 1 || ids.length > 50) throw invalid("From 1 to 50 instances may be given");
    const instances = ids.map((id) => {
      const instance = group.instances.find((candidate) => candidate.id === id);
      if (!instance) throw invalid(`The instance ${id} is not part of Auto Scaling group ${group.name}.`);
      const lenient = instance.lifecycle === "Terminating" && !account.behaviour.protectionChecksState;
      if (lenient || /^(InService|Standby|EnteringStandby)$/.test(instance.lifecycle)) return instance;
      throw invalid(`The instance ${id} is not in InService or EnteringStandby or Standby.`);
    });
    for (const instance of instances) instance.protected = query.text("ProtectedFromScaleIn") === "true";
    return {};
  },

  CreateOrUpdateTags(account, query) {
    const group = account.group(query.text("Tags.member.1.ResourceId"));
    const entries = query
      .entriesOf("Tags")
      .map((tag) => [query.text(`${tag}.Key`), query.text(`${tag}.Value`)] as const);
    if (entries.some(([key, value]) => key.length > 128 || value.length > 256)) throw invalid("A tag is too long");
    const tags = { ...group.tags, ...Object.fromEntries(entries) };
    if (Object.keys(tags).length > 50) throw new AwsError("LimitExceeded", "A group may have 50 tags");
    group.tags = tags;
    return {};
  },

  DeleteTags(account, query) {
    const group = account.group(query.text("Tags.member.1.ResourceId"));
    for (const tag of query.entriesOf("Tags")) delete group.tags[query.text(`${tag}.Key`)];
    return {};
  },
};
