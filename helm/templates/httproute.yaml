{{- with .Values.httpRoute }}
{{- if .enabled }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "memos-gateway.metadata" (dict "root" $ "annotations" .annotations) }}
spec:
  {{- pick . "parentRefs" "hostnames" | toYaml | nindent 2 }}
  rules:
    {{- /* Envoy's own 15 s would cut calls short, and end every SSE session. */}}
    {{- range $path, $seconds := dict "/mcp" (add (div $.Values.memos.fetchTimeout 1000) 30) "/sse" 0 }}
    - matches:
        - path: {type: PathPrefix, value: {{ $path }}}
      timeouts: {request: {{ $seconds }}s}
      backendRefs:
        - name: {{ include "memos-gateway.fullname" $ | quote }}
          port: {{ $.Values.service.port }}
    {{- end }}
{{- end }}
{{- end }}
