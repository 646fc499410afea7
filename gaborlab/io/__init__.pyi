from .export import save_table as save_table
from .export import to_csv as to_csv
from .export import to_latex as to_latex
from .export import to_markdown as to_markdown
from .images import image_shape as image_shape
from .images import read_image as read_image
from .landmarks import read_landmarks as read_landmarks
from .landmarks import write_landmarks as write_landmarks
