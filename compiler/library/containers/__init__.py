"""Python's lists, dicts and sets. The host reads and writes the same layouts, in `host/src/values/library_objects`."""
