"""Tells a receiver outside Yeke of what needs a person."""
