# Room for six pods is kept for a quarter of an hour from half past.
# It is there when the window opens, so the burst waits for no boot.
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 20
  pricePerHour: 0.2
  template:
    allocatable: { cpu: "4", memory: 16Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: "2" } } }]
---
apiVersion: bellows/v1
kind: Scenario
metadata: { name: Headroom in a window }
spec:
  duration: 1h
  options:
    headroom:
      - { name: office, pods: 6, requests: { cpu: "2" }, schedule: 30 * * * *, durationMs: 900000 }
  steps:
    - at: 31m
      scale: { workload: Deployment/web, replicas: 8 }
