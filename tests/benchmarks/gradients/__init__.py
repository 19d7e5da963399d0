"""The benchmark of derivatives."""
