"""The Helm layout: values are edited, templates never."""
