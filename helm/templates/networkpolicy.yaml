{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $gateway := include "memos-gateway.selector" (list $ "gateway") }}
{{- $redis := include "memos-gateway.selector" (list $ "redis") }}
{{- $bundled := eq (include "memos-gateway.redis" $) "bundled" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "memos-gateway.metadata" (dict "root" $) }}
spec:
  podSelector:
    matchLabels: {{- $gateway | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - from: {{- prepend (default list .from) (dict "podSelector" dict) | toYaml | nindent 8 }}
      ports:
        - port: {{ $.Values.gateway.httpPort }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if $bundled }}
    - to:
        - podSelector:
            matchLabels: {{- $redis | nindent 14 }}
      ports:
        - port: {{ $.Values.redis.port }}
    {{- end }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if $bundled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "memos-gateway.metadata" (dict "root" $ "suffix" "-redis" "component" "redis") }}
spec:
  podSelector:
    matchLabels: {{- $redis | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- $gateway | nindent 14 }}
      ports:
        - port: {{ $.Values.redis.port }}
{{- end }}
{{- end }}
{{- end }}
