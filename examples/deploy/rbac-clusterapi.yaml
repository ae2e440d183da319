# What `--cloud-provider=clusterapi` needs on the management cluster. Apply it in the namespace of the workload cluster's
# objects (`kubectl apply -n NAMESPACE`), name that namespace in `--node-group-auto-discovery`, and change the subject
# if Bellows reaches the management cluster as somebody else.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: bellows-clusterapi }
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinesets, machinepools]
    verbs: [get, list, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [list, patch, delete]
  # For the size of a group that has neither nodes nor capacity annotations. Narrow it to your provider's templates.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: bellows-clusterapi }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: bellows-clusterapi }
subjects: [{ kind: ServiceAccount, name: bellows, namespace: kube-system }]
