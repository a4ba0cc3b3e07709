from . import pl as pl
from . import pp as pp
from . import tl as tl
from .errors import InputError as InputError
from .io.local import read_counts as read_counts
from .io.series import read_geo as read_geo

__version__: str
