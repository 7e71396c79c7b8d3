apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml

configMapGenerator:
  - name: search-settings
    literals:
      - LOG_LEVEL=info
      - MAX_RESULTS=50
