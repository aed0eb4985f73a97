"""Brings a Program to the form that is exported. The user's names stay."""
