{{- if .Values.serviceAccount.create }}
{{- $head := include "memos-gateway.metadata" (dict "root" . "annotations" .Values.serviceAccount.annotations) | fromYaml }}
{{- with .Values.serviceAccount.name }}{{ $_ := set $head.metadata "name" . }}{{ end }}
apiVersion: v1
kind: ServiceAccount
{{ toYaml $head }}
automountServiceAccountToken: false
{{- end }}
