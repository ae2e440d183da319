{{- with .Values.expanderPriorities }}
{{- if not (include "bellows.settings" $ | fromJson).scalesHere }}
{{- fail "expanderPriorities: with extraArgs.kubeconfig, that ConfigMap belongs in the other cluster" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  namespace: {{ (include "bellows.settings" $ | fromJson).namespace | quote }}
data:
  priorities: |
    {{- if kindIs "string" . }}
    {{- nindent 4 . }}
    {{- else }}
    {{- /* The numbers stay unquoted, as Cluster Autoscaler needs them. */}}
    {{- range $priority, $patterns := . }}
    {{ $priority }}: {{ toJson $patterns }}
    {{- end }}
    {{- end }}
{{- end }}
