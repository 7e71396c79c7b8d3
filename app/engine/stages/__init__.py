"""The stages of a source's pipeline. Each renders, and proposes edits. None imports another."""
