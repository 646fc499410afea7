"""From graphs to scores, and from scores to error rates.

Every scorer has `fit(faces, people)` and `scores(probes, gallery)`; higher is more alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
