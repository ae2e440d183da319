{{- define "bellows.devicesRules" }}
{{- if .devices }}
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- $rules := include "bellows.devicesRules" (include "bellows.settings" . | fromJson) }}
{{- if and .Values.rbac.create $rules }}
{{ include "bellows.clusterRole" (list . "-devices" $rules) }}
{{- end }}
