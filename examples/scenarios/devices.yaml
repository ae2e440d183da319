# Pods claim GPUs through dynamic resource allocation. The group is empty, so its template declares them.
# Its nodes count as booting until their driver has published, and go once their devices are free.
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: gpu }
spec:
  maxSize: 10
  pricePerHour: 4
  template:
    allocatable: { cpu: "16", memory: 64Gi }
    devices:
      - { driver: gpu.nvidia.com, count: 4, attributes: { type: gpu }, capacity: { memory: 24Gi } }
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: { name: gpu.nvidia.com }
spec:
  selectors:
    - cel: { expression: 'device.driver == "gpu.nvidia.com" && device.attributes["gpu.nvidia.com"].type == "gpu"' }
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: { name: one-gpu }
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.nvidia.com
            selectors:
              - cel: { expression: 'device.capacity["gpu.nvidia.com"].memory.isGreaterThan(quantity("20Gi"))' }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: inference }
spec:
  replicas: 10
  selector: { matchLabels: { app: inference } }
  template:
    metadata: { labels: { app: inference } }
    spec:
      resourceClaims: [{ name: gpu, resourceClaimTemplateName: one-gpu }]
      containers: [{ name: main, resources: { requests: { cpu: "1" }, claims: [{ name: gpu }] } }]
---
apiVersion: bellows/v1
kind: Scenario
metadata: { name: GPUs by claim }
spec:
  duration: 1h
  steps:
    - at: 20m
      scale: { workload: Deployment/inference, replicas: 3 }
