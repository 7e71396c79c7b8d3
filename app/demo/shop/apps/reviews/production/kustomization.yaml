apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reviews

resources:
  - ../base

patches:
  - path: reviews-values.yaml
