{{- define "yeke.grant" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .role }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "yeke.name" .top }}, namespace: {{ quote .top.Release.Namespace }}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "yeke.metadata" . | nindent 2 }}
{{- if .Values.inCluster.enabled }}
{{- $name := printf "%s-%s" (include "yeke.name" .) .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}-browse}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}-browse}
{{- include "yeke.grant" (dict "top" . "role" (print $name "-browse")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules: {{- toYaml .Values.inCluster.rules | nindent 2 }}
{{- if .Values.inCluster.allNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
{{- include "yeke.grant" (dict "top" . "role" $name) }}
{{- end }}
{{- range .Values.inCluster.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}, namespace: {{ quote . }}}
{{- include "yeke.grant" (dict "top" $ "role" $name) }}
{{- end }}
{{- end }}
