{{- if .Values.ingress.enabled }}
{{- $address := urlParse .Values.publicUrl }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "yeke.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - {secretName: {{ quote . }}, hosts: [{{ quote $address.hostname }}]}
  {{- end }}
  rules:
    - host: {{ quote $address.hostname }}
      http:
        paths:
          - path: {{ $address.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service: {name: {{ include "yeke.name" . }}, port: {name: http}}
{{- end }}
