{{- /* The spec of a pod that runs a command. Takes the root and the command. */ -}}
{{- define "bellows.podSpec" -}}
{{- $command := index . 1 -}}
{{- with index . 0 -}}
{{- $hasFiles := include "bellows.files" . -}}
{{- $env := deepCopy (.Values.extraEnv | default dict) -}}
{{- with .Values.awsRegion }}{{ $_ := set $env "AWS_REGION" . }}{{ end -}}
serviceAccountName: {{ include "bellows.account" . }}
{{- if ne $command "run" }}
restartPolicy: Never
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ . }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- if .Values.affinity }}
affinity: {{- toYaml .Values.affinity | nindent 2 }}
{{- else if eq $command "run" }}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: { {{ include "bellows.selector" . }} }
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  seccompProfile: { type: RuntimeDefault }
containers:
  - name: bellows
    {{- $tag := .Values.image.tag | default .Chart.AppVersion }}
    image: {{ printf "%s:%s" .Values.image.repository (ternary $tag (toJson $tag) (kindIs "string" $tag)) | quote }}
    imagePullPolicy: {{ .Values.image.pullPolicy }}
    args:
      - {{ $command }}
      {{- include "bellows.args" . | nindent 6 }}
    {{- with $env }}
    env:
      {{- range $name, $value := . }}
      - { name: {{ quote $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
      {{- end }}
    {{- end }}
    {{- with .Values.envFromSecret }}
    envFrom: [{ secretRef: { name: {{ quote . }} } }]
    {{- end }}
    {{- if eq $command "run" }}
    ports:
      - { name: http, containerPort: {{ (include "bellows.settings" . | fromJson).port }} }
    readinessProbe:
      httpGet: { path: /health-check, port: http }
      timeoutSeconds: 5
    livenessProbe:
      httpGet: { path: /health-check, port: http }
      timeoutSeconds: 5
      failureThreshold: 12
    {{- end }}
    resources: {{- toYaml .Values.resources | nindent 6 }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    volumeMounts:
      - { name: recordings, mountPath: /tmp } # Where SIGUSR2 writes.
      {{- if $hasFiles }}
      - { name: files, mountPath: /etc/bellows, readOnly: true }
      {{- end }}
      {{- with .Values.extraVolumeMounts }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
volumes:
  - { name: recordings, emptyDir: {} }
  {{- if $hasFiles }}
  - { name: files, configMap: { name: {{ include "bellows.name" . }}-files } }
  {{- end }}
  {{- with .Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
