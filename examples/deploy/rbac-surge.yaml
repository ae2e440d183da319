# For surge.enabled. steering.deletionCost needs only the first rule.
# Made from the chart, with every name at its default.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: bellows-surge }
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: bellows-surge }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bellows-surge }
subjects: [{ kind: ServiceAccount, name: bellows, namespace: "kube-system" }]
