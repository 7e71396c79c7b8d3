"""Changes that people make around Yeke: a watch records them as they happen, and one card keeps them."""
