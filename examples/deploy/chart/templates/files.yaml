{{- with include "bellows.files" . }}
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ include "bellows.name" $ }}-files, namespace: {{ quote $.Release.Namespace }} }
data: {{- trim . | nindent 2 }}
{{- end }}
