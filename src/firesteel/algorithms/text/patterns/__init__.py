"""Java's regular expressions: parsed into a tree, compiled into steps, and run on UTF-8 bytes."""
