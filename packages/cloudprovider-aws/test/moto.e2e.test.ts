import * as asg from "@aws-sdk/client-auto-scaling";
import { CreateLaunchTemplateCommand, DescribeImagesCommand, DescribeSubnetsCommand } from "@aws-sdk/client-ec2";
import { CreateClusterCommand, CreateNodegroupCommand } from "@aws-sdk/client-eks";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { startMoto } from "../../testbed/src/aws/index.ts";
import { findPrograms } from "../../testbed/src/programs.ts";
import { awsProvider } from "../src/index.ts";
import { BOOTSTRAP, signal } from "./setup.ts";

const programs = await findPrograms("moto");

describe.skipIf(!programs)("against moto", () => {
  let moto;
  let clients;
  let ImageId;
  beforeAll(async () => {
    moto = await startMoto(programs);
    clients = moto.clients();
    const { Images } = await clients.ec2.send(new DescribeImagesCommand({}));
    ({ ImageId } = Images.find(({ Platform, RootDeviceName }) => !Platform && RootDeviceName === "/dev/sda1"));
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await moto?.stop();
  });

  const createTemplate = (LaunchTemplateName, data) =>
    clients.ec2.send(new CreateLaunchTemplateCommand({ LaunchTemplateName, LaunchTemplateData: { ImageId, ...data } }));
  const createGroup = (AutoScalingGroupName, tags, fields) =>
    clients.autoScaling.send(
      new asg.CreateAutoScalingGroupCommand({
        AutoScalingGroupName,
        MinSize: 0,
        MaxSize: 5,
        DesiredCapacity: 0,
        AvailabilityZones: ["us-east-1a"],
        Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
        ...fields,
      }),
    );

  it("builds templates, with clients made from the SDK's usual settings", async () => {
    await createTemplate("gpu", {
      InstanceType: "g4dn.12xlarge",
      UserData: btoa(`${BOOTSTRAP} --kubelet-extra-args '--node-labels=team=ml'`),
      BlockDeviceMappings: [{ DeviceName: "/dev/sda1", Ebs: { VolumeSize: 100 } }],
    });
    const subnets = (await clients.ec2.send(new DescribeSubnetsCommand({}))).Subnets.map(({ SubnetId }) => SubnetId);
    const role = "arn:aws:iam::123456789012:role/test";
    await clients.eks.send(new CreateClusterCommand({ name: "test", roleArn: role, resourcesVpcConfig: {} }));
    await clients.eks.send(
      new CreateNodegroupCommand({
        clusterName: "test",
        nodegroupName: "gpu",
        nodeRole: role,
        subnets,
        labels: { tier: "a" },
        taints: [{ key: "gpu", effect: "NO_SCHEDULE" }],
      }),
    );
    const LaunchTemplate = { LaunchTemplateName: "gpu", Version: "$Latest" };
    const eks = { "eks:cluster-name": "test", "eks:nodegroup-name": "gpu" };
    await createGroup("gpu", { cluster: "read", ...eks }, { LaunchTemplate });
    await createGroup("elsewhere", { cluster: "other" }, { LaunchTemplate });
    const Overrides = ["inf2.xlarge", "inf2.24xlarge", "m99.huge"].map((InstanceType) => ({ InstanceType }));
    const MixedInstancesPolicy = {
      LaunchTemplate: { LaunchTemplateSpecification: LaunchTemplate, Overrides },
      InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 0 },
    };
    await createGroup("mixed", { cluster: "read" }, { MixedInstancesPolicy });
    const LaunchConfigurationName = "old";
    await clients.autoScaling.send(
      new asg.CreateLaunchConfigurationCommand({
        LaunchConfigurationName,
        ImageId,
        InstanceType: "m6g.large",
        UserData: btoa('[settings.kubernetes.node-labels]\nteam = "web"'),
      }),
    );
    await createGroup("old", {}, { LaunchConfigurationName, AvailabilityZones: ["us-east-1a", "us-east-1b"] });

    for (const [name, value] of Object.entries(moto.environment())) vi.stubEnv(name, value);
    for (const name of Object.keys(process.env))
      if (/^AWS_(PROFILE|ENDPOINT_URL_|IGNORE_)/.test(name)) vi.stubEnv(name, undefined);
    const groups = await awsProvider({ discover: ["asg:tag=cluster=read"], nodes: ["0:3:old"] }).listGroups(signal);
    expect(groups).toMatchObject([
      {
        name: "gpu",
        template: {
          labels: {
            team: "ml",
            tier: "a",
            "eks.amazonaws.com/nodegroup": "gpu",
            "topology.kubernetes.io/region": "us-east-1",
          },
          zoneLabels: { "us-east-1a": { "topology.k8s.aws/zone-id": expect.stringMatching(/^use1-az/) } },
          taints: [{ key: "gpu", effect: "NoSchedule" }],
          allocatable: { cpu: "47810m", pods: "234", "nvidia.com/gpu": "4", "ephemeral-storage": "91020Mi" },
        },
      },
      {
        name: "mixed",
        capacityType: "spot",
        template: {
          mixedSizes: true,
          allocatable: { cpu: "3920m", "aws.amazon.com/neuron": "1", "aws.amazon.com/neuroncore": "2" },
        },
        warnings: ["This region has no instance type m99.huge."],
      },
      {
        name: "old",
        maxSize: 3,
        placement: "balanced",
        template: { labels: { team: "web", "kubernetes.io/arch": "arm64" }, allocatable: { pods: "29" } },
      },
    ]);
    expect(groups[0].warnings).toBeUndefined();
  });

  it("grows a group, and removes one instance of it once", async () => {
    await createTemplate("plain", { InstanceType: "m5.large" });
    await createGroup("plain", {}, { LaunchTemplate: { LaunchTemplateName: "plain", Version: "1" } });
    const connect = () => awsProvider({ nodes: ["0:5:plain"], clients });
    const order = { key: "k", group: "plain", zone: "us-east-1a", count: 2, expectedSize: 0 };
    expect(await connect().addNodes(order, signal)).toEqual({ outcome: "accepted" });
    expect(await connect().addNodes(order, signal)).toMatchObject({ kind: "conflict" });
    const [{ instances }] = await connect().listGroups(signal);
    expect(instances.map(({ state }) => state)).toEqual(["running", "running"]);
    const removal = { group: "plain", mode: "shrink", instances: [{ id: instances[0].id }] };
    for (let i = 0; i < 2; i++) {
      expect(await connect().removeInstances(removal, signal)).toEqual([{ id: instances[0].id, outcome: "removed" }]);
    }
    expect(await connect().listGroups(signal)).toMatchObject([{ targetSize: 1, instances: [{ id: instances[1].id }] }]);
  });

  it("falls back to balancing, as moto has no LaunchInstances", async () => {
    await createTemplate("wide", { InstanceType: "m5.large" });
    const LaunchTemplate = { LaunchTemplateName: "wide", Version: "1" };
    await createGroup("wide", {}, { LaunchTemplate, AvailabilityZones: ["us-east-1a", "us-east-1b"] });
    const provider = awsProvider({ nodes: ["0:5:wide"], clients });
    const order = { key: "k", group: "wide", count: 1, expectedSize: 0 };
    expect((await provider.addNodes({ ...order, zone: "us-east-1b" }, signal)).outcome).toBe("unknown");
    expect(await provider.listGroups(signal)).toMatchObject([{ placement: "balanced", targetSize: 0 }]);
    expect(await provider.addNodes({ ...order, key: "other" }, signal)).toEqual({ outcome: "accepted" });
  });
});
