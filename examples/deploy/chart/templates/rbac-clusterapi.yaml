{{- define "bellows.clusterapiRules" -}}
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments, machinesets, machinepools]
  verbs: [get, list{{ if .acts }}, patch{{ end }}]
- apiGroups: [cluster.x-k8s.io]
  resources: [machines]
  verbs: [list{{ if .acts }}, patch, delete{{ end }}]
# For the size of a group that has neither nodes nor capacity annotations.
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: ["*"]
  verbs: [get]
{{- end }}

{{- $on := include "bellows.settings" . | fromJson }}
{{- if and .Values.rbac.create $on.machinesHere }}
{{- $rules := include "bellows.clusterapiRules" $on }}
{{- $isNarrow := not (get (include "bellows.flags" . | fromJson) "node-group-auto-discovery") }}
{{- if and $isNarrow .Values.autoDiscovery.namespace }}
{{ include "bellows.role" (list . "-clusterapi" $rules .Values.autoDiscovery.namespace) }}
{{- else }}
{{ include "bellows.role" (list . "-clusterapi" $rules "") }}
{{- end }}
{{- end }}
