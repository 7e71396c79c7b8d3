"""Shows, searches and exports the audit trail, which `app.platform.audit` writes."""
