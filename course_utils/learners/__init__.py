"""Learners: each takes a BanditLog, and nothing else, and returns a policy."""

from .banditnet import train_banditnet
from .cautions import FitWarning, quietly
from .defaults import POEM, BanditNet, IPSLearner
from .doubly_robust import cross_fit, fill_in
from .finite import CRM, ERM
from .hamming import HammingModel
from .model_the_world import ModelTheWorld
from .optimizers import train_batch, train_minibatch
from .poem import train_poem
from .regressors import Polynomial
from .selection import Selection, held_out_score, select

__all__ = [
    "CRM",
    "ERM",
    "POEM",
    "BanditNet",
    "FitWarning",
    "HammingModel",
    "IPSLearner",
    "ModelTheWorld",
    "Polynomial",
    "Selection",
    "cross_fit",
    "fill_in",
    "held_out_score",
    "quietly",
    "select",
    "train_banditnet",
    "train_batch",
    "train_minibatch",
    "train_poem",
]
