# Defaults. Each environment's own file comes on top.
replicaCount: 1

image:
  repository: registry.example.com/shop/payments
  tag: "5.1.0"

gateway:
  url: https://sandbox.gateway.example.com
  timeoutSeconds: 20

# More environment variables, as a list of names and values.
extraEnv: []

resources:
  requests:
    cpu: 100m
    memory: 128Mi
