apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-settings
  namespace: shop
data:
  CURRENCY: EUR
  FREE_SHIPPING_FROM: "49.00"

  # Switches. The storefront reads them when it starts.
  GIFT_CARDS: "on"
  MAINTENANCE_BANNER: "off"
