"""Finding faces and their landmarks (GW §4, §5 and §7), as published and improved."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
