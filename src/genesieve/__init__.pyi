from . import pl as pl
from . import pp as pp
from . import tl as tl
from .errors import InputError as InputError
from .io.local import read_counts as read_counts
from .io.series import read_geo as read_geo
from .selectors.estimators import ConditionalEntropySelector as ConditionalEntropySelector
from .selectors.estimators import FisherSelector as FisherSelector
from .selectors.estimators import FusionEntropySelector as FusionEntropySelector
from .selectors.estimators import GranularSelector as GranularSelector
from .selectors.estimators import PanelSelector as PanelSelector
from .selectors.estimators import SelfInformationSelector as SelfInformationSelector
from .selectors.table import METHODS as METHODS
from .stages.schema import snakefile as snakefile

__version__: str
