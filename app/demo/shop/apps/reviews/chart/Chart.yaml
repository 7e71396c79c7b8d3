apiVersion: v2
name: reviews
description: Shows what customers say of a product.
version: 1.2.0
