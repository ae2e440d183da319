apiVersion: bellows/v1
kind: Scenario
metadata: { name: Stale taint }
spec:
  description: >-
    A maintenance script taints a group's last node before it goes. The taint belonged to that node, not to the
    group, so the group still grows for pods that do not tolerate it.
  duration: 55m
  steps:
    - at: 0s
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: worker }
          spec:
            replicas: 2
            selector: { matchLabels: { app: worker } }
            template:
              metadata: { labels: { app: worker } }
              spec:
                containers: [{ name: main, image: worker, resources: { requests: { cpu: 1500m, memory: 2Gi } } }]
    - at: 15m
      note: A script marks the only node for maintenance
      taint: { group: workers, key: example.com/maintenance, value: "true" }
    - at: 16m
      scale: { workload: Deployment/worker, replicas: 0 }
    - at: 40m
      restart: {}
    - at: 45m
      note: The pods return to an empty group
      scale: { workload: Deployment/worker, replicas: 2 }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: workers }
spec:
  maxSize: 5
  zones: [us-east-1a]
  pricePerHour: 0.192
  template:
    # The cloud does not know this group's taints, so they have to be learned from its nodes.
    taintsComplete: false
    allocatable: { cpu: 3920m, memory: 14Gi, pods: "58" }
