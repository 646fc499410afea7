"""What the notebooks need besides the library: their data, and the checks of their exercises.

`lesson01` … hold the checks, and so the answers: try the exercises first.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
