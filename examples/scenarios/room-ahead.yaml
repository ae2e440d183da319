# A buffer keeps room for two pods, and a training job asks for eight nodes while only five can be had.
# The job holds none of them meanwhile, and gets all eight once the quota is lifted.
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 20
  pricePerHour: 0.2
  template:
    allocatable: { cpu: "4", memory: 16Gi }
---
apiVersion: v1
kind: PodTemplate
metadata: { name: worker }
template:
  spec:
    containers: [{ name: main, resources: { requests: { cpu: "3" } } }]
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: { name: spare }
spec: { replicas: 2, podTemplateRef: { name: worker } }
---
apiVersion: bellows/v1
kind: Scenario
metadata: { name: Room ahead of the pods }
spec:
  duration: 1h
  steps:
    - at: 4m
      quota: { group: general, limit: 5, for: 10m }
    - at: 5m
      apply:
        - apiVersion: autoscaling.x-k8s.io/v1
          kind: ProvisioningRequest
          metadata: { name: train }
          spec:
            provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io
            podSets: [{ count: 8, podTemplateRef: { name: worker } }]
