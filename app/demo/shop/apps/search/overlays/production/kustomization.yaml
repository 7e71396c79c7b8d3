apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: search

resources:
  - ../../base

images:
  - name: registry.example.com/shop/search
    newTag: 3.2.4  # promote from staging after a day without alerts

replicas:
  - name: search
    count: 3  # one for each zone

patches:
  - path: resources.yaml
