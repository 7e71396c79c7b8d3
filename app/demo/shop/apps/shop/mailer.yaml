# Sends order confirmations from the outbox table.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  namespace: shop
  labels:
    app: mailer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: mailer
  template:
    metadata:
      labels:
        app: mailer
    spec:
      containers:
        - name: mailer
          image: registry.example.com/shop/mailer:0.7.3
          env:
            - name: SENDER
              value: 'Shop <orders@example.com>'
            - name: BATCH_SIZE
              value: '50'    # the relay throttles above 100
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
