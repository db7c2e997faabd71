"""Answering sessions and sending them messages, through the outbox."""
