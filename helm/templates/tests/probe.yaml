{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: v1
kind: Pod
{{ include "memos-gateway.metadata" (dict "root" . "suffix" "-test" "component" "test" "annotations" $hook) }}
spec:
  {{- include "memos-gateway.pod" (list . (omit .Values "affinity")) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: probe
      {{- include "memos-gateway.image" (list . .Values.image) | nindent 6 }}
      command: [memos-gateway]
      args: [probe, "http://{{ include "memos-gateway.address" . }}"]
      {{- with .Values.test.existingSecret }}
      env: {{- include "memos-gateway.fromSecret" (list "MEMOS_TOKEN" . $.Values.test.existingSecretKey) | nindent 8 }}
      {{- end }}
      resources:
        requests: {cpu: 50m, memory: 96Mi}
        limits: {memory: 256Mi}
