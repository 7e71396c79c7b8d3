# Each of these comes back from the server in other words than it was sent.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quantities
spec:
  replicas: 0
  selector: {matchLabels: {app: quantities}}
  template:
    metadata: {labels: {app: quantities}}
    spec:
      containers:
        - name: app
          image: app
          resources:
            limits: {cpu: 1000m, memory: 1024Mi}
            requests: {cpu: 0.0001}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blanks
  creationTimestamp: null
  annotations: {}
spec:
  replicas: 0
  paused: false
  selector: {matchLabels: {app: blanks}}
  strategy: {}
  template:
    metadata: {creationTimestamp: null, labels: {app: blanks}}
    spec:
      hostNetwork: false
      priorityClassName: ""
      serviceAccountName: default
      tolerations: []
      containers:
        - name: app
          image: app
          args: []
          env: [{name: EMPTY, value: ""}, {name: A, value: a}, {name: B, value: b}]
          readinessProbe: {initialDelaySeconds: 0, httpGet: {port: 80}}
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: claims
spec:
  replicas: 0
  serviceName: claims
  selector: {matchLabels: {app: claims}}
  template:
    metadata: {labels: {app: claims}}
    spec: {containers: [{name: app, image: app}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1024Mi}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: metrics
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: blanks}
  maxReplicas: 5
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}}
---
apiVersion: v1
kind: Service
metadata:
  name: allocations
spec:
  type: NodePort
  clusterIP: ""
  ports: [{port: 80}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: generated-labels
spec:
  suspend: true
  template:
    metadata: {labels: {app: job}}
    spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: admitted
spec:
  tolerations: [{key: spot, operator: Exists}]
  containers: [{name: app, image: app, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Secret
metadata:
  name: folded
stringData: {password: hunter2}
---
apiVersion: drift.example.com/v1
kind: Queue
metadata:
  name: defaults
spec:
  consumers: [{topic: orders}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: NAMESPACE-aggregated
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]
rules: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: NAMESPACE-injected
webhooks:
  - name: unused.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {caBundle: Cg==, service: {namespace: NAMESPACE, name: unused}}
    rules: [{apiGroups: [unused.example.com], apiVersions: [v1], operations: [CREATE], resources: [unused]}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unended
data:
  text: |
    kubectl ends this line
