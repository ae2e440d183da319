# bellows simulate -f examples/scenarios/day.yaml --pace 15s --report day.html
apiVersion: bellows/v1
kind: Scenario
metadata: { name: A day at the shop }
spec:
  description: >-
    An online shop from midnight to midnight, on spot nodes while they last, on-demand nodes when they do not,
    and GPUs only while a model trains.
  duration: 24h
  options: { scanIntervalMs: 1m }
  cloud: { boot: 80s, ready: 10s }
  steps:
    - at: 0s
      note: Midnight. The shop opens on a cluster with no nodes
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: web }
          spec:
            replicas: 6
            selector: { matchLabels: { app: web } }
            template:
              metadata: { labels: { app: web } }
              spec:
                containers: [{ name: web, image: shop/web, resources: { requests: { cpu: "1", memory: 3Gi } } }]

    - at: 2h
      note: The recommendation model trains on GPUs
      apply:
        - apiVersion: batch/v1
          kind: Job
          metadata: { name: train }
          spec:
            parallelism: 2
            completions: 2
            template:
              metadata: { annotations: { bellows/runs-for: 2h } }
              spec:
                restartPolicy: Never
                tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
                containers:
                  - {
                      name: train,
                      image: shop/train,
                      resources: { limits: { cpu: "6", memory: 24Gi, nvidia.com/gpu: 1 } },
                    }

    - at: 6h30m
      note: The first customers wake up
      scale: { workload: Deployment/web, replicas: 28 }

    - at: 9h
      note: Office hours
      scale: { workload: Deployment/web, replicas: 56 }

    - at: 11h
      note: Spot capacity dries up
      stockout: { group: spot, for: 4h }

    - at: 12h
      note: The lunchtime sale begins
      scale: { workload: Deployment/web, replicas: 98 }

    - at: 14h30m
      note: Someone deploys a report that asks for 64 CPUs
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: report }
          spec:
            selector: { matchLabels: { app: report } }
            template:
              metadata: { labels: { app: report } }
              spec:
                containers: [{ name: report, image: shop/report, resources: { requests: { cpu: "64", memory: 8Gi } } }]

    - at: 15h30m
      note: They read the reason and take it back
      delete: { kind: Deployment, name: report }

    - at: 17h
      note: The sale ends
      scale: { workload: Deployment/web, replicas: 40 }

    - at: 19h30m
      note: Two spot nodes are reclaimed without warning
      reclaim: { group: spot, count: 2 }

    - at: 22h
      note: The shop goes quiet
      scale: { workload: Deployment/web, replicas: 6 }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: spot }
spec:
  maxSize: 20
  zones: [us-east-1a, us-east-1b]
  capacityType: spot
  pricePerHour: 0.14
  template: { allocatable: { cpu: 7910m, memory: 29Gi, pods: "58" } }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: on-demand }
spec:
  maxSize: 20
  zones: [us-east-1a, us-east-1b]
  pricePerHour: 0.384
  template: { allocatable: { cpu: 7910m, memory: 29Gi, pods: "58" } }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: gpu }
spec:
  maxSize: 4
  zones: [us-east-1a]
  pricePerHour: 1.212
  template:
    taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]
    allocatable: { cpu: 7910m, memory: 29Gi, pods: "58", nvidia.com/gpu: 1 }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: log-agent, namespace: kube-system }
spec:
  selector: { matchLabels: { app: log-agent } }
  template:
    metadata: { labels: { app: log-agent } }
    spec:
      tolerations: [{ operator: Exists }]
      containers: [{ name: agent, image: shop/log-agent, resources: { requests: { cpu: 200m, memory: 256Mi } } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec:
  maxUnavailable: 50%
  selector: { matchLabels: { app: web } }
