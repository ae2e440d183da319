{{- define "bellows.surgeRules" }}
{{- if and .acts (or .surge .deletionCost) }}
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
{{- end }}
{{- if .surge }}
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- $on := include "bellows.settings" . | fromJson }}
{{- $rules := include "bellows.surgeRules" $on }}
{{- if and .Values.rbac.create $on.scalesHere $rules }}
{{ include "bellows.role" (list . "-surge" $rules "") }}
{{- end }}
