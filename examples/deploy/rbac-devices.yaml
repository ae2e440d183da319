# For devices.enabled.
# Made from the chart, with every name at its default.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: bellows-devices }
rules:
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: bellows-devices }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bellows-devices }
subjects: [{ kind: ServiceAccount, name: bellows, namespace: "kube-system" }]
