"""Published figures, as printed. Nothing in this file was computed by us."""

KNN_PAPER = (
    "M.-L. Zhang, “A k-nearest neighbor based multi-instance multi-label learning algorithm”, "
    "ICTAI 2010"
)
METRIC_PAPER = (
    "R. Jin, S. Wang and Z.-H. Zhou, “Learning a distance metric from multi-instance "
    "multi-label data”, CVPR 2009"
)

Figure = tuple[float, float]
"""A mean and its deviation over ten folds."""

# In the order of `summary.characteristics`.
TABLE_II = {
    "scene": ("2,000", "5", "15", "9", "9", "9.00 ± 0.00", "1,543", "442", "15"),
    "reuters": ("2,000", "7", "243", "2", "26", "3.56 ± 2.71", "1,701", "290", "9"),
}

# Tables III and IV, in the order of `PAPER_MEASURES`.
QUALITY: dict[str, dict[str, tuple[Figure, ...]]] = {
    "scene": {
        "miml-knn": (
            (0.165, 0.007),
            (0.310, 0.024),
            (0.896, 0.058),
            (0.159, 0.015),
            (0.801, 0.014),
        ),
        "mimlboost": (
            (0.189, 0.007),
            (0.335, 0.021),
            (0.947, 0.056),
            (0.172, 0.011),
            (0.785, 0.012),
        ),
        "mimlsvm": ((0.185, 0.011), (0.347, 0.026), (1.031, 0.068), (0.191, 0.015), (0.774, 0.015)),
    },
    "reuters": {
        "miml-knn": (
            (0.039, 0.006),
            (0.069, 0.022),
            (0.341, 0.067),
            (0.027, 0.008),
            (0.954, 0.013),
        ),
        "mimlboost": (
            (0.053, 0.009),
            (0.017, 0.022),
            (0.417, 0.047),
            (0.039, 0.007),
            (0.930, 0.012),
        ),
        "mimlsvm": ((0.043, 0.007), (0.101, 0.024), (0.379, 0.062), (0.033, 0.008), (0.937, 0.015)),
    },
}
DOUBTFUL = ("reuters", "mimlboost", "one_error")
COMPARABLE = ("reuters", "mimlsvm", "coverage")
"""The one comparison in which the paper finds MIML-kNN no better."""

# Table V: minutes of training and of testing.
MINUTES: dict[str, dict[str, tuple[Figure, Figure]]] = {
    "scene": {
        "miml-knn": ((7.72, 0.01), (7.34, 0.15)),
        "mimlboost": ((6462.40, 86.40), (467.73, 4.42)),
        "mimlsvm": ((6.12, 0.09), (0.52, 0.02)),
    },
    "reuters": {
        "miml-knn": ((4.74, 0.03), (3.38, 0.02)),
        "mimlboost": ((4354.98, 64.89), (369.24, 12.18)),
        "mimlsvm": ((3.01, 0.12), (0.22, 0.04)),
    },
}

# The metric paper's Table 1: by metric and R = C, without and with learning.
TABLE_1 = {
    "one_error": {5: (0.696, 0.583), 10: (0.676, 0.565), 15: (0.640, 0.586), 20: (0.633, 0.570)},
    "coverage": {5: (6.869, 6.191), 10: (6.441, 5.847), 15: (6.110, 5.574), 20: (6.000, 5.507)},
    "average_precision": {
        5: (0.436, 0.504),
        10: (0.459, 0.524),
        15: (0.483, 0.527),
        20: (0.490, 0.535),
    },
}
# Of 20 keywords, at R = C = 10.
KEYWORDS_IMPROVED = {"precision": 16, "recall": 14}
