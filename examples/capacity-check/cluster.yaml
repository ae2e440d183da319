apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 4
  zones: [us-east-1a]
  pricePerHour: 0.2
  template: { allocatable: { cpu: "4", memory: 16Gi } }
---
apiVersion: v1
kind: Node
metadata:
  name: general-1
  labels: { bellows/node-group: general, topology.kubernetes.io/zone: us-east-1a }
status:
  allocatable: { cpu: "4", memory: 16Gi, pods: "110" }
  conditions: [{ type: Ready, status: "True" }]
