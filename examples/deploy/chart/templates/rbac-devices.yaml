{{- define "bellows.devicesRules" }}
{{- if .devices }}
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- $on := include "bellows.settings" . | fromJson }}
{{- $rules := include "bellows.devicesRules" $on }}
{{- if and .Values.rbac.create $on.scalesHere $rules }}
{{ include "bellows.role" (list . "-devices" $rules "") }}
{{- end }}
