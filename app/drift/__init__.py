"""Where a bound cluster and its repo differ, and the ways to put that right."""
