image:
  repository: yeke # where you pushed the image of deploy/Dockerfile
  tag: "" # empty: the chart's appVersion
  pullSecrets: []

# The address that people open. The Ingress takes its host and path from it.
publicUrl: http://127.0.0.1:8080

# Environment variables, such as YEKE_TRUSTED_PROXIES or HTTPS_PROXY. See docs/settings.md.
env: {}
# A Secret of yours with more of them, such as YEKE_DATABASE_URL or YEKE_METRICS_TOKEN.
existingSecret: ""
# A ConfigMap of yours whose key ca.crt holds private certificate authorities.
caConfigMap: ""
# More files for the pod, in the form of a pod's spec. For YEKE_KUBECONFIG=/etc/yeke/clusters/kubeconfig:
#   extraVolumes: [{name: clusters, secret: {secretName: clusters}}]
#   extraVolumeMounts: [{name: clusters, mountPath: /etc/yeke/clusters, readOnly: true}]
extraVolumes: []
extraVolumeMounts: []

# More than one needs persistence.enabled=false.
replicas: 1

# Holds the encryption key, the SQLite database and the mirrors. Without it, existingSecret must hold
# YEKE_DATABASE_URL, YEKE_REDIS_URL and YEKE_ENCRYPTION_KEY.
persistence:
  enabled: true
  size: 5Gi
  storageClass: ""

ingress:
  enabled: false
  className: ""
  # Allow bodies of 8 MB, and two minutes for a reply. For ingress-nginx:
  #   nginx.ingress.kubernetes.io/proxy-body-size: 8m
  #   nginx.ingress.kubernetes.io/proxy-read-timeout: "120"
  annotations: {}
  tlsSecret: ""

# Lets Yeke work on the cluster that it runs in, as the context "in-cluster".
inCluster:
  enabled: false
  namespaces: [] # where the rules hold
  allNamespaces: false
  # An example. Whoever may change a workload can read the Secrets of its namespace through it.
  rules:
    - apiGroups: [""]
      resources: [configmaps, persistentvolumeclaims, services]
      verbs: &write [get, list, watch, create, patch, delete]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, statefulsets]
      verbs: *write
    - apiGroups: [autoscaling]
      resources: [horizontalpodautoscalers]
      verbs: *write
    - apiGroups: [batch]
      resources: [cronjobs]
      verbs: *write
    - apiGroups: [networking.k8s.io]
      resources: [ingresses]
      verbs: *write
    - apiGroups: ["", apps]
      resources: [pods, replicasets]
      verbs: [get, list]

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 2Gi}
nodeSelector: {}
tolerations: []
