apiVersion: bellows/v1
kind: Scenario
metadata: { name: From zero }
spec:
  description: >-
    A group that has never had a node grows for the first pods that need it, returns to zero, and grows again
    after the autoscaler has restarted.
  duration: 50m
  steps:
    - at: 1m
      note: Pods ask for a group that has never had a node
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: encoder }
          spec:
            replicas: 4
            selector: { matchLabels: { app: encoder } }
            template:
              metadata: { labels: { app: encoder } }
              spec:
                nodeSelector: { workload: video }
                containers: [{ name: main, image: encoder, resources: { requests: { cpu: "3", memory: 4Gi } } }]
    - at: 10m
      scale: { workload: Deployment/encoder, replicas: 0 }
    - at: 35m
      restart: { down: 30s }
    - at: 40m
      note: The pods return
      scale: { workload: Deployment/encoder, replicas: 4 }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 10
  zones: [us-east-1a]
  pricePerHour: 0.192
  template: { allocatable: { cpu: 3920m, memory: 14Gi, pods: "58" } }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: video }
spec:
  maxSize: 10
  zones: [us-east-1a]
  pricePerHour: 0.34
  template:
    labels: { workload: video }
    allocatable: { cpu: 7910m, memory: 14Gi, pods: "58" }
