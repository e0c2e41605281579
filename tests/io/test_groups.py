from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from miml_core import Dataset, MIMLError, load_dataset, rebag
from miml_core.evaluation import Experiment
from miml_core.io.writing.exports import FORMATS, export_bytes
from tests.io.samples import choice, photo, read, refusal, upload

TABLE = (Path(__file__).parents[1] / "fixtures" / "cases" / "group-column.csv").read_text()


@pytest.mark.parametrize("name", ["patient", "Subject ID", "site_id", "GROUP"])
def test_a_column_named_like_a_group_is_taken_with_a_notice(name):
    reading = upload({"a.csv": TABLE.replace("patient", name)})
    data = reading.dataset
    assert (data.n_groups, data.n_features, data.labels.sum(axis=0).tolist()) == (6, 4, [7, 5, 4])
    assert "--group-column" in reading.notices[0] and choice(reading, "group_column").value == name


def test_the_option_names_any_column_or_none():
    reading = upload({"a.csv": TABLE.replace("patient", "ward")}, group_column="Ward")
    assert reading.dataset.groups[:3] == ["101", "101", "102"] and not reading.notices
    data = read({"a.csv": TABLE}, group_column="none")
    assert (data.groups, data.n_features) == (None, 5)
    assert "disagrees within bag" in refusal({"a.csv": TABLE}, group_column="tilt")
    assert "two roles" in refusal({"a.csv": TABLE}, group_column="oak", label_columns="oak")


def test_a_bag_without_a_group_is_a_group_of_its_own():
    reading = upload({"a.csv": "bag,x,patient,labels\na,1.5,7,u\nb,2.5,,v\nc,3.5,7,v"})
    assert reading.dataset.groups == ["7", "b", "7"] and "Row 3" in " ".join(reading.notices)


def test_the_only_column_of_names_stays_the_labels():
    data = read({"a.csv": "bag,x,subject\na,1.5,art\nb,2.5,law"})
    assert (data.label_names, data.groups) == (["art", "law"], None)
    data = read({"a.csv": "bag,x,subject,finding\na,1.5,p,cyst\nb,2.5,q,scar"})
    assert (data.label_names, data.groups) == (["cyst", "scar"], ["p", "q"])


def test_photos_and_arff_have_groups():
    files = {"a.png": photo("red"), "b.png": photo("blue")}
    data = read(files | {"l.csv": "file,site,labels\nb.png,k,sea\na.png,m,sun"})
    assert rebag(data, "grid-2").groups == ["m", "k"]
    arff = (
        "@relation r\n@attribute id {a,b}\n@attribute patient numeric\n@attribute bag relational\n"
        '@attribute x numeric\n@end bag\n@attribute sea {0,1}\n@data\na,7,"1",1\nb,8,"2",0'
    )
    for options in ({}, {"group_column": "patient"}):
        data = read({"a.arff": arff}, **options)
        assert (data.groups, data.label_names) == (["7", "8"], ["sea", "not sea"])


@pytest.mark.parametrize("key", FORMATS)
@pytest.mark.parametrize("groups", [["=1+1", "O'Neil, 5% é", "007"], ["0", "1", "1"]])
def test_groups_survive_export(key, groups):
    bags = [[[1.0, 2.0]], [[3.0, 4.0]], [[5.0, 6.0]]]
    data = Dataset(bags, [[1, 0], [0, 1], [1, 1]], feature_names=["group", "site"], groups=groups)
    again = read({f"a{FORMATS[key].suffix}": export_bytes(data, key)})
    assert (again.groups, again.feature_names) == (groups, ["group", "site"])
    assert again.subset([2, 0]).groups == [groups[2], groups[0]]
    with pytest.raises(MIMLError, match="'2' has no group"):
        replace(data, groups=["a", None, "b"])


def test_earth_is_split_by_its_blocks():
    earth = load_dataset("earth")
    assert (earth.n_groups, earth.groups[earth.find("48N 10E")]) == (76, "50N 10E")
    groups = np.array(earth.groups)
    assert not any({*groups[one.train]} & {*groups[one.test]} for one in Experiment(earth).splits)
