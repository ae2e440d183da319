apiVersion: v1
kind: Pod
metadata:
  name: {{ include "bellows.name" . }}-check
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml .Values.podLabels | nindent 4 }}
  annotations: {{- merge (dict "helm.sh/hook" "test") .Values.podAnnotations | toYaml | nindent 4 }}
spec:
  {{- include "bellows.podSpec" (list . "check") | nindent 2 }}
