{{- if eq (include "memos-gateway.redis" .) "bundled" }}
{{- $redis := .Values.redis }}
{{- $metadata := include "memos-gateway.metadata" (dict "root" . "suffix" "-redis" "component" "redis") }}
{{- $selector := include "memos-gateway.selector" (list . "redis") }}
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  replicas: 1
  {{- /* Two behind one Service would split the replicas' caches and locks. */}}
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      {{- /* Without the chart's version, so that an upgrade of the gateway leaves Redis running. */}}
      labels: {{- omit (include "memos-gateway.labels" (list . "redis" dict) | fromYaml) "helm.sh/chart" "app.kubernetes.io/version" | toYaml | nindent 8 }}
      {{- include "memos-gateway.podAnnotations" (list . $redis.podAnnotations) | nindent 6 }}
    spec:
      {{- include "memos-gateway.pod" (list . $redis) | nindent 6 }}
      containers:
        - name: redis
          {{- include "memos-gateway.image" (list . $redis.image) | nindent 10 }}
          command: [redis-server]
          args:
            - --port
            - {{ $redis.port | quote }}
            - --requirepass
            - $(REDISCLI_AUTH)
            - --save
            - ""
            - --appendonly
            - "no"
            - --maxmemory
            - {{ int64 $redis.maxMemoryMb }}mb
            - --maxmemory-policy
            - allkeys-lru
          env: {{- include "memos-gateway.passwordAs" (list . "REDISCLI_AUTH") | nindent 12 }}
          ports:
            - {name: redis, containerPort: {{ $redis.port }}}
          readinessProbe:
            exec:
              command: [redis-cli, -e, -p, {{ $redis.port | quote }}, ping]
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            tcpSocket: {port: redis}
          {{- $most := $redis.maxMemoryMb }}
          {{- include "memos-gateway.resources" (list $redis "redis.resources" 20 (add $most 32) (add (mul $most 2) 128)) | nindent 10 }}
---
apiVersion: v1
kind: Service
{{ $metadata }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: redis, appProtocol: tcp, port: {{ $redis.port }}, targetPort: redis}
{{- with include "memos-gateway.password" . }}
---
apiVersion: v1
kind: Secret
{{ $metadata }}
data:
  password: {{ quote . }}
{{- end }}
{{- end }}
