"""Ties the database to its encryption key, and moves it to a new one."""
