{{- define "bellows.name" -}}
{{- $own := ternary .Release.Name (printf "%s-bellows" .Release.Name) (contains "bellows" .Release.Name) -}}
{{- /* The rest of a label's 63 characters are for suffixes. */ -}}
{{- .Values.fullnameOverride | default $own | trunc 48 | trimSuffix "-" -}}
{{- end }}

{{- define "bellows.account" -}}
{{- .Values.rbac.serviceAccount.name | default (include "bellows.name" .) -}}
{{- end }}

{{- define "bellows.selector" -}}
app.kubernetes.io/name: {{ include "bellows.name" . }}
{{- end }}

{{- /* A ClusterRole for the account. Takes the root, a suffix for its name, and its rules as text. */ -}}
{{- define "bellows.clusterRole" -}}
{{- $root := index . 0 -}}
{{- $name := print (include "bellows.name" $root) (index . 1) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: {{ $name }} }
rules:
  {{- index . 2 | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ $name }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ include "bellows.account" $root }}, namespace: {{ $root.Release.Namespace | quote }} }]
{{- end }}
