"""The space that `tune` searches: each number of a law as a *knob*, which is zero at the start."""
