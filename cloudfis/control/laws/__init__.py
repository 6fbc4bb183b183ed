"""Control laws: immutable descriptions, and the runners that hold their state."""
