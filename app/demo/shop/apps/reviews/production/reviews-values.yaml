apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: reviews
spec:
  values:
    replicaCount: 2
    image:
      tag: "2.1.4"
