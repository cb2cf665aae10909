{{- with .Values.prometheusRule }}
{{- if .enabled }}
{{- $selector := default (printf "job=%q, namespace=%q" (include "memos-gateway.fullname" $) $.Release.Namespace) .selector }}
{{- $alerts := $.Files.Get "files/alerts.yaml" }}
{{- with .runbookUrl }}{{ $alerts = replace "runbook: docs/runbook.md" (print "runbook_url: " .) $alerts }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "memos-gateway.metadata" (dict "root" $ "labels" .labels) }}
spec: {{- replace `job="memos-gateway"` $selector $alerts | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
