from . import analysis as analysis
from . import strategies as strategies
from . import tournaments as tournaments
from .analysis.studies import load as load
from .analysis.studies import run as run
from .core.inputs import InputError as InputError

__version__: str
