"""Text as Java treats it, on Arrow's buffers."""
