# A snapshot for `bellows plan -f`. For your own cluster, give it the output of
#   kubectl get nodes,pods,daemonsets,pdb,pv,pvc,storageclasses,csinodes,namespaces -A -o yaml
# and its node groups, from `bellows groups` or written like the two below.
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 10
  zones: [us-east-1a, us-east-1b]
  pricePerHour: 0.192
  template: { allocatable: { cpu: 3920m, memory: 14Gi, pods: "58" } }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: gpu }
spec:
  maxSize: 2
  zones: [us-east-1a]
  pricePerHour: 1.212
  template:
    taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]
    allocatable: { cpu: 7910m, memory: 29Gi, pods: "58", nvidia.com/gpu: "1" }
---
apiVersion: v1
kind: Node
metadata:
  name: general-1
  labels: { bellows/node-group: general, topology.kubernetes.io/zone: us-east-1a }
status:
  allocatable: { cpu: 3920m, memory: 14Gi, pods: "58" }
  conditions: [{ type: Ready, status: "True" }]
---
# Nothing would recreate this pod, so it holds its node.
apiVersion: v1
kind: Pod
metadata: { name: debug }
spec:
  nodeName: general-1
  containers: [{ name: shell, resources: { requests: { cpu: 100m } } }]
---
# This one gets a GPU node, though that group is empty.
apiVersion: v1
kind: Pod
metadata: { name: training }
spec:
  tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
  containers: [{ name: main, resources: { limits: { cpu: "4", nvidia.com/gpu: "1" } } }]
---
# No group can help this one, and the plan says why.
apiVersion: v1
kind: Pod
metadata: { name: cache }
spec:
  containers: [{ name: main, resources: { requests: { memory: 24Gi } } }]
