{{- if and .Values.prometheusRule.enabled (eq .Values.mode "run") }}
{{- /* The operator labels a ServiceMonitor's series with the Service's name and namespace. */}}
{{- $ours := printf "job=%q, namespace=%q" (include "bellows.name" .) .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "bellows.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml .Values.prometheusRule.labels | nindent 4 }}
spec:
  groups:
    - name: bellows
      rules:
        - alert: BellowsNotActing
          expr: absent(bellows_acting{ {{- $ours -}} } == 1)
          for: 15m
          labels: { severity: critical }
          annotations:
            summary: No replica of Bellows acts
            description: Nobody leads, a permission is missing, the state cannot be stored, or a pause was forgotten.
        - alert: BellowsPassesFailing
          expr: sum(increase(cluster_autoscaler_errors_total{ {{- $ours -}} }[5m])) > 0
          for: 15m
          labels: { severity: critical }
          annotations:
            summary: Bellows's passes keep failing
            description: The leader's log names the call and the cause.
        - alert: BellowsNotSafeToAutoscale
          expr: min(cluster_autoscaler_cluster_safe_to_autoscale{ {{- $ours -}} }) == 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Bellows removes no node
            description: Its view of the cluster is stale, or too many nodes are unready.
        - alert: BellowsFaults
          expr: sum by (code) (increase(bellows_faults_total{ {{- $ours -}} }[10m])) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Bellows's calls keep failing
            description: The leader's log names the call and the cause.
        - alert: BellowsLaunchesFailing
          expr: sum by (kind) (increase(bellows_scale_up_failures_total{ {{- $ours -}} }[35m])) > 0
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: The cloud keeps failing to launch nodes
            description: The Events on the status ConfigMap name the group and the cause.
        - alert: BellowsPodsCannotBeHelped
          expr: sum(bellows_pending_pods{ {{- $ours -}} , outcome="unhelpable"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: No group can help some pending pods
            description: Their NotTriggerScaleUp Events say why.
{{- end }}
