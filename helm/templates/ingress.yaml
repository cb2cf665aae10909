{{- with .Values.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "memos-gateway.metadata" (dict "root" $ "annotations" .annotations) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ quote .tlsSecretName }}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          {{- range list "/mcp" "/sse" }}
          - path: {{ . }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "memos-gateway.fullname" $ | quote }}
                port: {name: http}
          {{- end }}
{{- end }}
{{- end }}
