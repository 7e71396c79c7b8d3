"""GitOps repos: their records, keys, host pins and connection test."""
