"""`kubectl yeke`: a terminal client of the JSON API. It loads no server code, so that it starts quickly."""
