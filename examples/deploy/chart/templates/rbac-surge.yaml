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

{{- $rules := include "bellows.surgeRules" (include "bellows.settings" . | fromJson) }}
{{- if and .Values.rbac.create $rules }}
{{ include "bellows.clusterRole" (list . "-surge" $rules) }}
{{- end }}
