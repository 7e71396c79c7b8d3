"""Files and changes in, a reflection out. Knows no Flask, SQL, Redis, git, cluster or subprocess."""
