apiVersion: v1
kind: Service
{{ include "memos-gateway.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "memos-gateway.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, appProtocol: http, port: {{ .Values.service.port }}, targetPort: http{{ with .Values.service.nodePort }}, nodePort: {{ . }}{{ end }}}
