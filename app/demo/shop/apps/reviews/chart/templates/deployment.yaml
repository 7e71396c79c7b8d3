apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels:
    app: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: reviews
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          env:
            - name: MODERATION
              value: {{ .Values.moderation | quote }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
