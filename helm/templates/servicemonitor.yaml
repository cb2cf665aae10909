{{- with .Values.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "memos-gateway.metadata" (dict "root" $ "labels" .labels) }}
spec:
  selector:
    matchLabels: {{- include "memos-gateway.selector" (list $ "gateway") | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      {{- pick . "interval" "relabelings" "metricRelabelings" | toYaml | nindent 6 }}
{{- end }}
{{- end }}
