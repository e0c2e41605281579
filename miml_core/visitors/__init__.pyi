from .decision_log import DecisionLog as DecisionLog
from .storage import Storage as Storage
from .store import UNTITLED as UNTITLED
from .store import Pin as Pin
from .store import PinnedStudy as PinnedStudy
from .store import VisitorStore as VisitorStore
from .store import delete_expired as delete_expired
from .stored_sets import StoredSet as StoredSet
