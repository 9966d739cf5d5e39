"""Stealing and termination as state machines: events go in, actions come out, and no I/O."""
