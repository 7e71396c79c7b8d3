"""Makes a plan: the dry run in the cluster, and the forecast of the repo's edit."""
