apiVersion: v2
name: payments
description: Takes card payments for the shop.
version: 0.4.0
