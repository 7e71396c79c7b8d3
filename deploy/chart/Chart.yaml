apiVersion: v2
name: yeke
description: Apply a change to a Kubernetes cluster, then commit the same change to its GitOps repo.
version: 0.1.0
appVersion: 0.1.0
