apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: search-staging

resources:
  - ../../base

images:
  - name: registry.example.com/shop/search
    newTag: 3.3.0-rc.2

configMapGenerator:
  - name: search-settings
    behavior: merge
    literals:
      - LOG_LEVEL=debug
