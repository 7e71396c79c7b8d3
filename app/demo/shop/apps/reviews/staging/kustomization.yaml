apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reviews-staging

resources:
  - ../base

patches:
  - path: reviews-values.yaml
