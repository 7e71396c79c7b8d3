"""What every feature builds on: settings, the database, the job queue, leases, keys, the audit writer, the outbox."""
