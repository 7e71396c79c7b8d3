"""The object browser: live objects, read as the user, with Secret values masked."""
