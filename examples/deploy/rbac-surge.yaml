# What `surge.enabled` needs beyond rbac.yaml. `steering.deletionCost` needs only the first rule.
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
subjects: [{ kind: ServiceAccount, name: bellows, namespace: kube-system }]
