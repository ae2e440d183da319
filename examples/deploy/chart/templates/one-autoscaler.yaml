{{- /* Two autoscalers exclude each other only by one Lease. `helm template` looks nothing up, so it is not stopped. */ -}}
{{- $on := include "bellows.settings" . | fromJson }}
{{- if and (eq .Values.mode "run") .Values.rbac.create $on.scalesHere (not .Values.besideAnotherAutoscaler) }}
{{- range (lookup "coordination.k8s.io/v1" "Lease" "" "").items }}
{{- $isOurs := and (eq .metadata.namespace $on.namespace) (eq .metadata.name $on.lease) }}
{{- if and (has .metadata.name (list "cluster-autoscaler" $on.lease)) (not $isOurs) .spec.holderIdentity .spec.renewTime }}
{{- /* A holder that has gone leaves its name behind. The margin is for clocks that differ. */}}
{{- if (toDate "2006-01-02T15:04:05Z07:00" .spec.renewTime).After (now | dateModify "-2m") }}
{{- fail (printf "%s holds the Lease %s/%s, which this release would not wait for, so both would act. Use its namespace and name, or set besideAnotherAutoscaler if the two manage different groups" .spec.holderIdentity .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
