import type { Account } from "./account.ts";
import { REGION } from "./catalog.ts";
import type { FakeGroup, FakeInstance } from "./types.ts";
import { invalid, type Query } from "./wire.ts";

export type Actions = Record<string, (account: Account, query: Query) => object>;

export const base64 = (data: string | Uint8Array | undefined) => data && Buffer.from(data).toString("base64");

const describeInstance = (group: FakeGroup) => (instance: FakeInstance) => ({
  InstanceId: instance.id,
  InstanceType: instance.type,
  AvailabilityZone: instance.zone,
  LifecycleState: instance.lifecycle,
  HealthStatus: "Healthy",
  ProtectedFromScaleIn: instance.protected,
  LaunchTemplate: instance.template,
  ImageId: instance.imageId,
  LaunchConfigurationName: group.spec.launchConfiguration ? group.name : undefined,
});

function describeGroup(group: FakeGroup) {
  const { name, spec } = group;
  const template = { LaunchTemplateId: `lt-${name}`, LaunchTemplateName: name, Version: "$Latest" };
  const mixed = spec.aws?.MixedInstancesPolicy;
  return {
    AutoScalingGroupName: name,
    AutoScalingGroupARN: `arn:aws:autoscaling:${REGION}:123456789012:autoScalingGroup:0:autoScalingGroupName/${name}`,
    MinSize: group.min,
    MaxSize: group.max,
    DesiredCapacity: group.desired,
    AvailabilityZones: group.zones,
    LaunchConfigurationName: spec.launchConfiguration ? name : undefined,
    LaunchTemplate: spec.launchConfiguration || mixed ? undefined : template,
    Instances: group.instances.map(describeInstance(group)),
    SuspendedProcesses: group.suspended.map((ProcessName) => ({ ProcessName })),
    Tags: Object.entries(group.tags).map(([Key, Value]) => ({ Key, Value })),
    ...spec.aws,
    MixedInstancesPolicy: mixed && {
      ...mixed,
      LaunchTemplate: { LaunchTemplateSpecification: template, ...mixed.LaunchTemplate },
    },
  };
}

export const autoScalingReads: Actions = {
  DescribeAutoScalingGroups(account, query) {
    const names = query.list("AutoScalingGroupNames");
    const size = Number(query.get("MaxRecords") ?? 50);
    const filters = query.entriesOf("Filters");
    if (size > 100 || names.length > size) throw invalid("The number of group names is limited by MaxRecords");
    if (filters.length > 5) throw invalid("At most 5 filters may be given");
    const matches = ({ tags }: FakeGroup) =>
      filters.every((filter) => {
        const name = query.text(`${filter}.Name`);
        const values = query.list(`${filter}.Values`);
        return values.some((value) => (name === "tag-key" ? value in tags : tags[name.slice("tag:".length)] === value));
      });
    const groups = (account.staleGroups ?? [...account.groups.values()]).filter(
      (group) => (names.length === 0 || names.includes(group.name)) && matches(group),
    );
    const [page, NextToken] = query.page(groups, Math.min(size, account.behaviour.pageSize));
    return { AutoScalingGroups: page.map(describeGroup), NextToken };
  },

  DescribeLaunchConfigurations: (account, query) => ({
    LaunchConfigurations: query.list("LaunchConfigurationNames").flatMap((name) => {
      const data = account.configurations.get(name);
      if (!data) return [];
      return {
        LaunchConfigurationName: name,
        InstanceType: data.instanceType,
        ImageId: data.imageId,
        UserData: base64(data.userData),
        SpotPrice: data.spot ? "0.1" : undefined,
        BlockDeviceMappings: Object.entries(data.volumes ?? {}).map(([DeviceName, VolumeSize]) => ({
          DeviceName,
          Ebs: { VolumeSize },
        })),
      };
    }),
  }),

  DescribeScalingActivities(account, query) {
    const [page, NextToken] = query.page(account.group(query.text("AutoScalingGroupName")).activities, 100);
    const Activities = page.map(({ id, at, status, description, message, zone }) => ({
      ActivityId: id,
      StartTime: new Date(at),
      EndTime: new Date(at - (at % 1000)),
      StatusCode: status,
      Description: description,
      StatusMessage: message,
      Details: JSON.stringify({ "Subnet ID": "subnet-1", "Availability Zone": zone }),
    }));
    return { Activities, NextToken };
  },

  DescribeInstanceRefreshes(account, query) {
    const { refresh } = account.group(query.text("AutoScalingGroupName"));
    return { InstanceRefreshes: refresh ? [{ InstanceRefreshId: "refresh-1", Status: refresh }] : [] };
  },

  DescribeWarmPool(account, query) {
    const group = account.group(query.text("AutoScalingGroupName"));
    const [page, NextToken] = query.page(group.warm, 2);
    return { Instances: page.map(describeInstance(group)), NextToken };
  },
};
