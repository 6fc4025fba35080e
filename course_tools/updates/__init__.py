"""Bringing a student's copy or clone up to date, with no edit lost.

This package imports only the standard library and itself. A clone from before it existed can
therefore fetch it alone, and an update needs no working installation.
"""
