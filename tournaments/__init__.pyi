from .curves import curves as curves
from .match import match as match
from .moran import moran as moran
from .network import network as network
from .payoffs import payoffs as payoffs
from .tournament import tournament as tournament
