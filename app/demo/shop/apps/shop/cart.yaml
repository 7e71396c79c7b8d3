---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
  labels: {app: cart}
spec:
  # No replicas here: the autoscaler below decides.
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
      - name: cart
        image: "registry.example.com/shop/cart:1.9.0"
        ports:
        - {name: http, containerPort: 8080}
        env:
        - name: CART_TTL_HOURS
          value: "72"
        - name: TIMEOUT_SECONDS
          value: "5"
        resources:
          requests: {cpu: 100m, memory: 128Mi}
          limits: {memory: 256Mi}

---
apiVersion: v1
kind: Service
metadata:
  name: cart
  namespace: shop
spec:
  selector: {app: cart}
  ports:
  - {name: http, port: 80, targetPort: http}

---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cart
  namespace: shop
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: cart
  minReplicas: 1
  maxReplicas: 6  # the database allows 60 connections, and each pod opens 10
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
