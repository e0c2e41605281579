"""The models that pages show, made with the public interface alone."""

from sklearn.pipeline import make_pipeline

from miml_core import CitationKNN, MIMLkNN, MIMLMetricLearner, scale_bags
from miml_core.evaluation import Experiment

CLASSIFIERS = {"MIML-kNN": ("miml-knn", MIMLkNN), "Citation-kNN": ("citation-knn", CitationKNN)}


def fitted(data, estimator, learned, fold=0):
    """A model on one fold, the scaled bags, and the split."""
    split = Experiment(data).splits[fold]
    bags = scale_bags(data.bags, data.presets.scaling)
    front = [MIMLMetricLearner(**data.presets.parameters.get("metric", {}))] * learned
    model = make_pipeline(*front, estimator())
    return model.fit([bags[i] for i in split.train], data.labels[split.train]), bags, split
