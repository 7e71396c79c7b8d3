apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: reviews
spec:
  values:
    image:
      tag: "2.2.0"
    moderation: automatic  # on trial
