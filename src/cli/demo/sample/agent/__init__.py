"""A toy agent with a memory."""
