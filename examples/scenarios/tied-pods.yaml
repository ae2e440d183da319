apiVersion: bellows/v1
kind: Scenario
metadata: { name: Tied pods }
spec:
  description: >-
    Two anchors share a node, and each has followers that must run beside it. The node fills up, and a new node
    alone would not help, since no anchor would be on it. One anchor is moved, with its followers.
  duration: 30m
  steps:
    - at: 0s
      note: Two small anchors land on one node
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: anchor-a }
          spec:
            selector: { matchLabels: { anchor: a } }
            template:
              metadata: { labels: { anchor: a } }
              spec: &anchor
                containers: [{ name: main, image: bridge, resources: { requests: { cpu: 500m, memory: 1Gi } } }]
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: anchor-b }
          spec:
            selector: { matchLabels: { anchor: b } }
            template:
              metadata: { labels: { anchor: b } }
              spec: *anchor
    - at: 5m
      note: Their ten followers arrive, and only six fit
      apply:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: followers-a }
          spec:
            replicas: 5
            selector: { matchLabels: { follows: a } }
            template:
              metadata: { labels: { follows: a } }
              spec:
                affinity:
                  podAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - { labelSelector: { matchLabels: { anchor: a } }, topologyKey: kubernetes.io/hostname }
                containers: &follower [{ name: main, image: app, resources: { requests: { cpu: "1", memory: 2Gi } } }]
        - apiVersion: apps/v1
          kind: Deployment
          metadata: { name: followers-b }
          spec:
            replicas: 5
            selector: { matchLabels: { follows: b } }
            template:
              metadata: { labels: { follows: b } }
              spec:
                affinity:
                  podAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - { labelSelector: { matchLabels: { anchor: b } }, topologyKey: kubernetes.io/hostname }
                containers: *follower
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 5
  zones: [us-east-1a]
  pricePerHour: 0.384
  template: { allocatable: { cpu: 7910m, memory: 29Gi, pods: "58" } }
