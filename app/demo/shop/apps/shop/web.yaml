# The storefront. It keeps no state, so it is safe to scale at any time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app: web
spec:
  replicas: 2  # enough for a weekday; raise it before a campaign
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: registry.example.com/shop/web:2.14.1
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: shop-settings
          env:
            - name: LOG_LEVEL
              value: info
            - name: CART_URL
              value: http://cart.shop.svc
            # Longer than the cart's own timeout, so that its errors reach the log.
            - name: UPSTREAM_TIMEOUT_SECONDS
              value: "8"
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 512Mi  # resizing images peaks at about 400Mi
          readinessProbe:
            httpGet: {path: /healthz, port: http}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  selector:
    app: web
  ports:
    - name: http
      port: 80
      targetPort: http
