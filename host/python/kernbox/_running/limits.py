"""The limits that kernbox sets where Python has none."""


class BeyondLimit(ValueError):
    """Ends the call with a ValueError that the kernel cannot catch, since its handler would not have run in Python."""
