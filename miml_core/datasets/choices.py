"""The names of the shared choices. Free of heavy imports, so the command's help is instant."""

SCALINGS = {
    "none": "None",
    "minmax": "Min-max",
    "standard": "Standardized",
    "unit": "Unit length",
}
DISTANCES = {
    "average": "Average Hausdorff",
    "maximal": "Maximal Hausdorff",
    "minimal": "Minimal (closest pair)",
    "minmax": "Min-max (one-way)",
}
SPLITS = {
    "random": "Random",
    "stratified": "Stratified by label",
    "grouped": "Grouped",
}
PICTURE_GENERATORS = {
    "grid-2": "2 × 2 grid: color, texture, shape",
    "grid-3": "3 × 3 grid: color, texture, shape",
    "grid-4": "4 × 4 grid: color, texture, shape",
    "sbn": "SBN: blobs with their neighbors",
    "slic": "SLIC regions",
    "dinov2": "DINOv2 patches (optional extra)",
}
TEXT_GENERATORS = {
    "tfidf": "TF-IDF: each passage's words",
    "minilm": "MiniLM: each passage's meaning (optional extra)",
}
TILE_GENERATORS = {
    "tiles": "Each picture is an instance: color, texture, shape",
    "tiles-dinov2": "Each picture is an instance: DINOv2 (optional extra)",
}
GENERATORS = PICTURE_GENERATORS | TEXT_GENERATORS | TILE_GENERATORS
DEFAULT_GENERATOR, DEFAULT_TEXT_GENERATOR = "grid-3", "tfidf"

# The grid of the kNN paper's Figure 1.
R_GRID = (2, 4, 6, 8, 10)
C_GRID = (0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20)
