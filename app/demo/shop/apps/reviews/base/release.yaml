apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: reviews
spec:
  interval: 10m
  chart:
    spec:
      chart: ./apps/reviews/chart
      sourceRef:
        kind: GitRepository
        name: shop
        namespace: flux-system
  # For every environment. Each overlay's patch comes on top.
  values:
    resources:
      requests:
        cpu: 50m
        memory: 64Mi
