"""`datetime64` and `timedelta64`."""
