"""The inside of a script's process."""
