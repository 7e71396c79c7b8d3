"""The pages and API that manage grants, and what a grant hides. The rules are in `app.clusters.grants`."""
