{{- if and .Values.persistence.enabled (gt (int .Values.replicas) 1) }}
{{- fail "Replicas cannot share the volume; set persistence.enabled=false, and give them PostgreSQL, Redis and the key." }}
{{- end }}
{{- if not (or .Values.persistence.enabled .Values.existingSecret) }}
{{- fail "Without persistence a restart would lose everything; set existingSecret as values.yaml describes." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "yeke.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: Recreate # an old Yeke must not run on the tables of a new one
  selector:
    matchLabels: {{- include "yeke.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "yeke.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "yeke.name" . }}
      automountServiceAccountToken: {{ .Values.inCluster.enabled }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: yeke
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: YEKE_PUBLIC_URL, value: {{ quote .Values.publicUrl }}}
            - {name: YEKE_IN_CLUSTER, value: {{ quote .Values.inCluster.enabled }}}
            {{- if .Values.caConfigMap }}
            - {name: YEKE_CA_FILE, value: /etc/yeke/ca/ca.crt}
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- if not .Values.persistence.enabled }}
            {{- /* Named one by one, so that a pod does not start without them. */}}
            {{- range list "YEKE_DATABASE_URL" "YEKE_REDIS_URL" "YEKE_ENCRYPTION_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $.Values.existingSecret }}, key: {{ . }}}
            {{- end }}
            {{- end }}
          {{- with .Values.existingSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150 # migrations run first
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/yeke}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.caConfigMap }}
            - {name: ca, mountPath: /etc/yeke/ca, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: data
          {{- if .Values.persistence.enabled }}
          persistentVolumeClaim: {claimName: {{ include "yeke.name" . }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.caConfigMap }}
        - {name: ca, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
