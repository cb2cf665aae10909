{{- with .Values.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "memos-gateway.metadata" (merge (dict "root" $ "suffix" "-dashboard") (pick . "namespace" "labels" "annotations")) }}
data:
  memos-gateway.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
