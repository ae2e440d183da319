{{- $on := include "bellows.settings" . | fromJson -}}
{{- $replicas := int .Values.replicaCount -}}
{{- if eq .Values.mode "release" }}{{ $replicas = 0 }}{{ else if not (and $on.acts $on.lease) }}{{ $replicas = min $replicas 1 }}{{ end -}}
{{- $annotations := dict "prometheus.io/scrape" "true" "prometheus.io/port" $on.port -}}
{{- with include "bellows.files" . }}{{ $_ := set $annotations "checksum/files" (sha256sum .) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ include "bellows.name" . }}, namespace: {{ quote .Release.Namespace }} }
spec:
  replicas: {{ $replicas }}
  {{- if $on.lease }}
  # A new replica that finds that it could not act turns unready in this time, and the old ones stay.
  minReadySeconds: 45
  {{- else }}
  # Without a Lease, two processes would act at once.
  strategy: { type: Recreate }
  {{- end }}
  selector:
    matchLabels: { {{ include "bellows.selector" . }} }
  template:
    metadata:
      labels: {{- merge (include "bellows.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (deepCopy (.Values.podAnnotations | default dict)) $annotations | toYaml | nindent 8 }}
    spec:
      {{- include "bellows.podSpec" (list . "run") | nindent 6 }}
