"""Many rows at once: in order, in constant memory, and each safe from its neighbours."""
