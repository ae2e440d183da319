{{- define "bellows.demandRules" }}
{{- with list (ternary "provisioningrequests" "" .requests) (ternary "capacitybuffers" "" .buffers) | compact }}
- apiGroups: [""]
  resources: [podtemplates]
  verbs: [list, watch]
- apiGroups: [autoscaling.x-k8s.io]
  resources: [{{ join ", " . }}]
  verbs: [list, watch]
{{- if $.acts }}
- apiGroups: [autoscaling.x-k8s.io]
  resources: [{{ join "/status, " . }}/status]
  verbs: [patch]
{{- end }}
{{- end }}
{{- end }}

{{- $rules := include "bellows.demandRules" (include "bellows.settings" . | fromJson) }}
{{- if and .Values.rbac.create $rules }}
{{ include "bellows.clusterRole" (list . "-demand" $rules) }}
{{- end }}
