"""Which clusters and namespaces each operator may work in."""
