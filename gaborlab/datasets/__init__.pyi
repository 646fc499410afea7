from .faceset import FaceSet as FaceSet
from .public import london as london
from .public import orl as orl
from .public import samples as samples
