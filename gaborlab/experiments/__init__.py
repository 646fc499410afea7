"""Evaluation, and one function for each table, figure and study of the two papers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
