{{- include "memos-gateway.checks" . -}}
{{- $selector := include "memos-gateway.selector" (list . "gateway") -}}
apiVersion: apps/v1
kind: Deployment
{{ include "memos-gateway.metadata" (dict "root" .) }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- else }}
  {{- /* An upgrade that dropped the field would scale down to one. */}}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "memos-gateway.fullname" .) }}
  replicas: {{ .spec.replicas }}
  {{- end }}
  {{- end }}
  strategy:
    {{- if include "memos-gateway.redis" . }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    {{- /* An old and a new pod would have separate caches and locks. */}}
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "memos-gateway.labels" (list . "gateway" .Values.podLabels) | nindent 8 }}
      {{- include "memos-gateway.podAnnotations" (list . .Values.podAnnotations) | nindent 6 }}
    spec:
      {{- include "memos-gateway.pod" (list . .Values) | nindent 6 }}
      {{- /* The pause, the calls in flight at SIGTERM, and those that came while these finished. */}}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds (div .Values.memos.fetchTimeout 500) 10 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- range . }}
        - {{- merge (deepCopy .) (dict "labelSelector" (dict "matchLabels" (fromYaml $selector))) | toYaml | nindent 10 }}
        {{- end }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: gateway
          {{- include "memos-gateway.image" (list . .Values.image) | nindent 10 }}
          command: [memos-gateway]
          args: [--http]
          env: {{- concat (include "memos-gateway.env" . | fromYamlArray) (default list .Values.extraEnv) | toYaml | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ .Values.gateway.httpPort }}}
          {{- pick .Values "startupProbe" "readinessProbe" "livenessProbe" | toYaml | nindent 10 }}
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ .Values.drainSeconds | quote }}]
          {{- $mirror := .Values.gateway.mirrorMemoryMb }}
          {{- include "memos-gateway.resources" (list .Values "resources" 250 (add $mirror 192) (add $mirror 1024)) | nindent 10 }}
          {{- $mounts := default list .Values.extraVolumeMounts }}
          {{- $volumes := default list .Values.extraVolumes }}
          {{- with .Values.memos.ca.existingSecret }}
          {{- $mounts = append $mounts (dict "name" "memos-ca" "mountPath" "/etc/memos-gateway" "readOnly" true) }}
          {{- $items := list (dict "key" $.Values.memos.ca.key "path" "ca.crt") }}
          {{- $volumes = append $volumes (dict "name" "memos-ca" "secret" (dict "secretName" . "items" $items)) }}
          {{- end }}
          {{- with $mounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
