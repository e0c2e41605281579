"""The names of the shared choices. Free of heavy imports, so the command's help is instant."""

from collections.abc import Callable

from miml_core._runtime.user_code import Registry

SCALINGS = {
    "none": "None",
    "minmax": "Min-max",
    "standard": "Standardized",
    "unit": "Unit length",
    "cosine": "Cosine",
}
# Each is the class of its name, in the file of its name in neighbors/distances.
DISTANCES = {
    "average": "Average Hausdorff",
    "maximal": "Maximal Hausdorff",
    "minimal": "Minimal (closest pair)",
    "minmax": "Min-max (one-way)",
    "chamfer": "Chamfer",
    "maxsim": "MaxSim (late interaction)",
    "mean": "Mean (one pooled vector)",
    "cosine": "Cosine (one pooled vector)",
}
POOLED_DISTANCES = ("mean", "cosine")
"""Those that see only a bag's mean instance. To show that the bag helps, beat the better one."""
OFFERED_DISTANCES = Registry(DISTANCES, lambda code: code.distances)
"""Ours, and those of the user's that the command line names."""
SPLITS = {
    "random": "Random",
    "stratified": "Stratified by label",
    "grouped": "Grouped",
}
PICTURE_GENERATORS = {
    "dinov2-regions": "DINOv2 regions: the things in a photo",
    "grid-2": "2 × 2 grid: color, texture, shape",
    "grid-3": "3 × 3 grid: color, texture, shape",
    "grid-4": "4 × 4 grid: color, texture, shape",
    "sbn": "SBN: blobs with their neighbors",
    "slic": "SLIC regions",
    "dinov2": "DINOv2 on a 3 × 3 grid",
}
TEXT_GENERATORS = {
    "tfidf": "TF-IDF: each passage's words",
    "minilm": "MiniLM: each passage's meaning",
}
TILE_GENERATORS = {
    "tiles": "Each picture is an instance: color, texture, shape",
    "tiles-dinov2": "Each picture is an instance: DINOv2",
}

SOUND_GENERATORS = {
    "cepstra": "Cepstra: each window's loudness and timbre",
    "mel": "Mel bands: each window's level at 40 pitches",
}
GENERATOR_OPTIONS = ("window", "band", "bag_seconds")

MEDIA = {
    "pictures": PICTURE_GENERATORS | TILE_GENERATORS,
    "texts": TEXT_GENERATORS,
    "sounds": SOUND_GENERATORS,
}
"""Each medium's bag generators."""
FIELDS_OF_MEDIUM = {
    "pictures": ("pictures", "regions"),
    "texts": ("texts", "passages"),
    "sounds": ("sounds", "windows"),
}
"""The fields in which a Dataset holds each medium's sources, and its instances' places in them."""
MEDIA_FIELDS = sum(FIELDS_OF_MEDIUM.values(), ())
GENERATORS = PICTURE_GENERATORS | TILE_GENERATORS | TEXT_GENERATORS | SOUND_GENERATORS
OFFERED_GENERATORS = Registry(GENERATORS, lambda code: code.generators)
BagGenerator = str | Callable
"""One of the offered names, or a user's function from a picture to its vectors."""
MEDIUM_OF_GENERATOR = {name: medium for medium, names in MEDIA.items() for name in names}
QUICK_GENERATORS = ("grid-2", "grid-3", "grid-4")
"""Those that the choice of a model tries, beside a set's own."""
DEFAULT_GENERATOR, COLOR_GENERATOR, DEFAULT_TEXT_GENERATOR = "dinov2-regions", "grid-3", "tfidf"

# The grid of the kNN paper's Figure 1.
R_GRID = (2, 4, 6, 8, 10)
C_GRID = (0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20)
