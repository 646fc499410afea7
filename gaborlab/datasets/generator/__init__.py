"""Invented people with exact landmarks: our stand-in for FaceGen. See docs/synthetic_faces.md."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
