from .images import image_shape as image_shape
from .images import read_image as read_image
from .landmarks import read_landmarks as read_landmarks
from .landmarks import write_landmarks as write_landmarks
