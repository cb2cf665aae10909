{{/* Takes the root and an image's values. */}}
{{- define "memos-gateway.image" -}}
{{- $image := last . -}}
{{- $tag := include "memos-gateway.string" (default (first .).Chart.AppVersion $image.tag) -}}
image: {{ print $image.repository (ternary (print "@" $image.digest) (print ":" $tag) (ne $image.digest "")) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext: {{- toYaml (first .).Values.securityContext | nindent 2 }}
{{- end }}

{{/* What all pods have. Takes the root, and the values that hold the pod's security context and placement. */}}
{{- define "memos-gateway.pod" -}}
{{- $root := first . -}}
{{- $account := $root.Values.serviceAccount -}}
serviceAccountName: {{ default (ternary (include "memos-gateway.fullname" $root) "default" $account.create) $account.name | quote }}
automountServiceAccountToken: false
{{- /* A Service named "http" would set HTTP_PORT. */}}
enableServiceLinks: false
securityContext: {{- toYaml (last .).podSecurityContext | nindent 2 }}
{{- with (last .).nodeSelector }}
nodeSelector: {{- include "memos-gateway.strings" . | nindent 2 }}
{{- end }}
{{- range $key, $value := merge (pick (last .) "tolerations" "affinity") (pick $root.Values "imagePullSecrets" "priorityClassName") }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* A Kubernetes quantity of memory, in whole Mi. */}}
{{- define "memos-gateway.mebibytes" -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[A-Za-z]*$" (toString .) -}}
{{- divf (mulf (trimSuffix $unit (toString .)) (get $units $unit)) 1048576 | floor | int64 -}}
{{- end }}

{{/* Takes the values that hold `resources`, their name, the CPU request in m, and the memory request and limit in Mi.
These fill in what is not given. */}}
{{- define "memos-gateway.resources" -}}
{{- $given := deepCopy (default dict (first .).resources) -}}
{{- $limits := default dict $given.limits -}}
{{- $requests := default dict $given.requests -}}
{{- $request := index . 3 -}}
{{- $asked := int64 (include "memos-gateway.mebibytes" (default 0 $requests.memory)) -}}
{{- with $limits.memory -}}
{{- if lt (int64 (include "memos-gateway.mebibytes" .)) (max $request $asked) -}}
{{- fail (printf "%s.limits.memory is too small: it needs %dMi or more, for its request and for what the pod is set to hold." (index $ 1) (max $request $asked)) -}}
{{- end -}}
{{- end -}}
{{- /* With a CPU limit and no request, Kubernetes requests the limit. */ -}}
{{- $cpu := ternary dict (dict "cpu" (print (index . 2) "m")) (hasKey $limits "cpu") -}}
{{- $_ := set $given "requests" (merge $requests $cpu (dict "memory" (print $request "Mi"))) -}}
{{- $_ := set $given "limits" (merge $limits (dict "memory" (print (max (last .) (add1 $asked)) "Mi"))) -}}
resources: {{- toYaml $given | nindent 2 }}
{{- end }}

{{/* Takes a variable's name, a Secret's name and a key. */}}
{{- define "memos-gateway.fromSecret" -}}
- name: {{ first . }}
  valueFrom:
    secretKeyRef:
      name: {{ index . 1 | quote }}
      key: {{ last . | quote }}
{{- end }}

{{/* The gateway's environment, without extraEnv. */}}
{{- define "memos-gateway.env" -}}
{{- $memos := .Values.memos -}}
{{- $gateway := .Values.gateway -}}
{{- $redis := .Values.redis -}}
{{- $bundled := eq (include "memos-gateway.redis" .) "bundled" -}}
{{- $plain := dict
  "MEMOS_URL" $memos.url
  "MEMOS_PUBLIC_URL" $memos.publicUrl
  "MEMOS_TIMEZONE" $memos.timezone
  "MEMOS_DEFAULT_VISIBILITY" $memos.defaultVisibility
  "MEMOS_FETCH_TIMEOUT" (int64 $memos.fetchTimeout)
  "SSL_CERT_FILE" (ternary "/etc/memos-gateway/ca.crt" "" (ne $memos.ca.existingSecret ""))
  "HTTP_HOST" $gateway.httpHost
  "HTTP_PORT" (int64 $gateway.httpPort)
  "CACHE_TTL" $gateway.cacheTtl
  "MIRROR_MEMORY_MB" (int64 $gateway.mirrorMemoryMb)
  "RATE_LIMIT" (int64 $gateway.rateLimit)
  "TOOLSETS" (join "," $gateway.toolsets)
  "READ_ONLY" $gateway.readOnly
  "TAG_SCOPE" (join "," $gateway.tagScope)
  "CORS_ORIGIN" (join "," $gateway.corsOrigin)
  "LOG_LEVEL" $gateway.logLevel
  "REDIS_URL" (ternary (printf "redis://%s-redis:%v/0" (include "memos-gateway.fullname" .) $redis.port) $redis.external.url $bundled)
-}}
{{- range $name, $value := $plain }}
{{- if toString $value }}
- name: {{ $name }}
  value: {{ toString $value | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- with $redis.external.existingSecret }}
{{ include "memos-gateway.fromSecret" (list "REDIS_URL" . $redis.external.existingSecretKey) }}
{{- end }}
{{- if or $bundled (and (include "memos-gateway.redis" .) $redis.existingSecret) }}
{{ include "memos-gateway.passwordAs" (list . "REDIS_PASSWORD") }}
{{- end }}
{{- end }}
