from .evaluation import evaluate as evaluate
from .outcome import Evaluation as Evaluation
from .splits import Split as Split
