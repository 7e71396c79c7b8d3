{{- define "yeke.name" -}}
{{ ternary .Release.Name (printf "%s-yeke" .Release.Name) (contains "yeke" .Release.Name) }}
{{- end }}

{{- define "yeke.selector" -}}
app.kubernetes.io/name: yeke
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "yeke.labels" -}}
{{ include "yeke.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "yeke.metadata" -}}
name: {{ include "yeke.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "yeke.labels" . | nindent 2 }}
{{- end }}
