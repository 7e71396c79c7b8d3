apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  labels:
    app: search
spec:
  replicas: 1
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      containers:
        - name: search
          image: registry.example.com/shop/search  # each overlay sets the tag
          ports:
            - name: http
              containerPort: 7700
          envFrom:
            - configMapRef:
                name: search-settings
          env:
            - name: REINDEX_MINUTES
              value: "60"
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
