{{/* "external", "bundled" or nothing. */}}
{{- define "memos-gateway.redis" -}}
{{- if or .Values.redis.external.url .Values.redis.external.existingSecret }}external
{{- else if .Values.redis.enabled }}bundled
{{- end -}}
{{- end }}

{{/* The chart's own password in Base64, if it has one: that in the cluster, or else one new one for all templates. */}}
{{- define "memos-gateway.password" -}}
{{- if and (eq (include "memos-gateway.redis" .) "bundled") (not .Values.redis.existingSecret) -}}
{{- if not (hasKey .Values.redis "generated") -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (print (include "memos-gateway.fullname" .) "-redis") -}}
{{- $_ := set .Values.redis "generated" (dig "data" "password" (randAlphaNum 40 | b64enc) (default dict $secret)) -}}
{{- end -}}
{{- .Values.redis.generated -}}
{{- end -}}
{{- end }}

{{/* Takes the root and a variable's name. */}}
{{- define "memos-gateway.passwordAs" -}}
{{- $redis := (first .).Values.redis -}}
{{- $secret := default (print (include "memos-gateway.fullname" (first .)) "-redis") $redis.existingSecret -}}
{{- include "memos-gateway.fromSecret" (list (last .) $secret (ternary $redis.existingSecretKey "password" (ne $redis.existingSecret ""))) -}}
{{- end }}

{{/* Takes the root and a pod's own annotations. A new password restarts Redis and the gateway together. */}}
{{- define "memos-gateway.podAnnotations" -}}
{{- $annotations := deepCopy (default dict (last .)) -}}
{{- with include "memos-gateway.password" (first .) }}{{ $_ := set $annotations "checksum/redis-password" (sha256sum .) }}{{ end -}}
annotations: {{- include "memos-gateway.strings" $annotations | nindent 2 }}
{{- end }}
