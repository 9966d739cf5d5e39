"""Processes and what passes between them: launch, transport and the controller."""
