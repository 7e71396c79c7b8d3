"""Kustomization roots. The real kustomize renders them; the code here only works out which input to edit."""
