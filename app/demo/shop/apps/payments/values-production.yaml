replicaCount: 2  # never fewer: a rollout must not interrupt checkout

image:
  tag: "5.1.3"

gateway:
  url: https://gateway.example.com

resources:
  requests:
    cpu: 300m
    memory: 256Mi
  limits:
    memory: 512Mi
