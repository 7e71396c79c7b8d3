apiVersion: v1
kind: Service
metadata: {{- include "yeke.metadata" . | nindent 2 }}
spec:
  selector: {{- include "yeke.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
