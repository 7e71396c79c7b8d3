replicaCount: 1

image:
  repository: registry.example.com/shop/reviews
  tag: "2.0.0"

moderation: manual

resources: {}
