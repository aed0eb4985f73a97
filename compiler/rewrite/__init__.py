"""Passes that change how a Program is computed, and never what it means."""
