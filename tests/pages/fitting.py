"""The models that pages show, made with the public interface alone."""

from sklearn.pipeline import make_pipeline

from miml_core import MIMLMetricLearner, scale_bags
from miml_core.evaluation import Experiment


def fitted(data, classifier, learned, folds, fold=0):
    """Give a model on one fold, the scaled bags, and the split."""
    split = Experiment(data, folds=folds).splits[fold]
    bags = scale_bags(data.bags, data.presets.scaling)
    front = [MIMLMetricLearner(**data.presets.parameters.get("metric", {}))] if learned else []
    model = make_pipeline(*front, classifier)
    return model.fit([bags[bag] for bag in split.train], data.labels[split.train]), bags, split
