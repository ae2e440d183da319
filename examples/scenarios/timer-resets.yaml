apiVersion: bellows/v1
kind: Scenario
metadata: { name: Timer resets }
spec:
  description: >-
    Sixty nodes hold a quarter of what they could, and their pods would all move to the same few nodes. Pods come
    and go, the watch relists and the autoscaler restarts, yet no node's unneeded time starts over.
  duration: 30m
  cloud: { boot: 1s }
  steps:
    - at: 10s
      note: 240 pods spread over 60 nodes
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: api }
          spec:
            replicas: 240
            selector: { matchLabels: { app: api } }
            template:
              metadata: { labels: { app: api } }
              spec:
                containers: [{ name: main, image: api, resources: { requests: { cpu: "1", memory: 2Gi } } }]
    - { at: 1m, every: 2m, scale: { workload: Deployment/api, replicas: 232 } }
    - { at: 2m, every: 2m, scale: { workload: Deployment/api, replicas: 240 } }
    - { at: 4m30s, relist: {} }
    - { at: 7m30s, restart: { down: 20s } }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  minSize: 30
  maxSize: 60
  zones: [us-east-1a, us-east-1b, us-east-1c]
  pricePerHour: 0.768
  template: { allocatable: { cpu: "16", memory: 60Gi, pods: "110" } }
status: { targetSize: 60 }
