# Every namespace names the team that gets its alerts.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    team: storefront
---
apiVersion: v1
kind: Namespace
metadata:
  name: search
  labels:
    team: discovery
---
apiVersion: v1
kind: Namespace
metadata:
  name: search-staging
  labels:
    team: discovery
---
apiVersion: v1
kind: Namespace
metadata:
  name: payments
  labels:
    team: checkout
---
apiVersion: v1
kind: Namespace
metadata:
  name: payments-staging
  labels:
    team: checkout
---
apiVersion: v1
kind: Namespace
metadata:
  name: reviews
  labels:
    team: community
---
apiVersion: v1
kind: Namespace
metadata:
  name: reviews-staging
  labels:
    team: community
