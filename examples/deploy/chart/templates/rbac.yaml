{{- define "bellows.rules" -}}
- apiGroups: [""]
  resources: [nodes, pods, namespaces, persistentvolumes, persistentvolumeclaims]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
  verbs: [list, watch]
# Optional: with these, a pod that was shrunk in place is planned for at its template's size.
- apiGroups: [apps]
  resources: [replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch]
{{- if .acts }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, patch{{ if .deleteNodes }}, delete{{ end }}]
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
- apiGroups: [""]
  resources: [pods/eviction, events]
  verbs: [create]
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $on := include "bellows.settings" . | fromJson }}
{{- $name := include "bellows.name" . }}
{{ include "bellows.clusterRole" (list . "" (include "bellows.rules" $on)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: {{ $name }}, namespace: {{ quote $on.namespace }} }
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: {{ list $on.state $on.status | compact | toJson | replace "," ", " }}
    verbs: [get{{ if $on.acts }}, patch, delete{{ end }}]
  {{- if $on.priorities }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-priority-expander]
    verbs: [get, list, watch]
  {{- end }}
  {{- if $on.acts }}
  {{- with $on.control }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote . }}]
    verbs: [list, watch]
  {{- end }}
  # RBAC cannot limit `create` to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  {{- with $on.lease }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote . }}]
    verbs: [get, update]
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $name }}, namespace: {{ quote $on.namespace }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ include "bellows.account" . }}, namespace: {{ quote .Release.Namespace }} }]
{{- end }}
