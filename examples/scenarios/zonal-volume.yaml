apiVersion: bellows/v1
kind: Scenario
metadata: { name: Zonal volume }
spec:
  description: >-
    A group spans three zones, and its one node is in the first. A database's volume is in the third, so that is
    where the next node goes, although the first has room.
  duration: 15m
  steps:
    - at: 1m
      note: The database starts, with its volume in us-east-1c
      apply:
        - apiVersion: apps/v1
          kind: StatefulSet
          metadata: { name: db }
          spec:
            selector: { matchLabels: { app: db } }
            template:
              metadata: { labels: { app: db } }
              spec:
                containers: [{ name: main, image: db, resources: { requests: { cpu: "1", memory: 4Gi } } }]
            volumeClaimTemplates:
              - metadata: { name: data }
                spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 100Gi } } }
---
apiVersion: bellows/v1
kind: NodeGroup
metadata: { name: general }
spec:
  maxSize: 10
  zones: [us-east-1a, us-east-1b, us-east-1c]
  pricePerHour: 0.192
  template: { allocatable: { cpu: 3920m, memory: 14Gi, pods: "58" } }
---
apiVersion: v1
kind: Node
metadata:
  name: general-a
  creationTimestamp: "2020-01-01T00:00:00Z"
  labels: { bellows/node-group: general, topology.kubernetes.io/zone: us-east-1a, kubernetes.io/hostname: general-a }
status:
  allocatable: { cpu: 3920m, memory: 14Gi, pods: "58" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Pod
metadata: { name: gateway }
spec:
  nodeName: general-a
  containers: [{ name: main, image: gateway, resources: { requests: { cpu: "2", memory: 2Gi } } }]
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: db-volume }
spec:
  accessModes: [ReadWriteOnce]
  capacity: { storage: 100Gi }
  claimRef: { namespace: default, name: data-db-0 }
  csi: { driver: ebs.csi.aws.com, volumeHandle: vol-1 }
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [us-east-1c] }]
status: { phase: Bound }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data-db-0, annotations: { pv.kubernetes.io/bind-completed: "yes" } }
spec: { accessModes: [ReadWriteOnce], volumeName: db-volume, resources: { requests: { storage: 100Gi } } }
status: { phase: Bound }
