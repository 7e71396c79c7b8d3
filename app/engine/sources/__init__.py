"""The graph of sources: where it starts, and how Argo CD's and Flux's declarations extend it."""
