"""Faces to experiment on: generated, public, or the user's own. Each set is a `FaceSet`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
