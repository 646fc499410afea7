from .batch import find_faces as find_faces
from .cache import clear_cache as clear_cache
from .faceset import FaceSet as FaceSet
from .generator.dataset import synthetic as synthetic
from .own import folder as folder
from .public import london as london
from .public import orl as orl
from .public import samples as samples
