from .designs import DESIGNS as DESIGNS
from .geometry import landmarks as landmarks
from .model import FaceModel as FaceModel
from .model import Person as Person
from .render import Photo as Photo
from .render import draw as draw
from .shot import Shot as Shot
from .sitters import london_sitters as london_sitters
