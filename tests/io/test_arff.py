import pytest

from miml_core.io.reading import read_dataset
from tests.io.samples import content, read, refusal

HEADER = """% A comment
@relation walks
@attribute id {a,'b 2'}
@attribute bag relational
  @attribute x numeric
  @attribute 'y value' real
@end bag
@attribute forest {0,1}
@attribute sea {0,1}
@data
"""
CLEAN = HEADER + "a,\"1.5,0\\n3,4\",1,0\n'b 2','5,6e-1',0,1\n"
EXPECTED = {"a": ([[1.5, 0], [3, 4]], ["forest"]), "b 2": ([[5, 0.6]], ["sea"])}


def xml(*names):
    labels = "".join(f'<label name="{name}"/>' for name in names)
    return f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n  "),
        CLEAN.replace("@attribute", "@ATTRIBUTE\t").replace("@data", "@Data"),
        CLEAN.replace(",", ", ").replace(" {", "{"),
        CLEAN.replace(",1,0\n", ",1,0,{2} % weighted\n"),
        HEADER + "{1 \"{0 1.5}\\n{0 3,1 4}\",2 1}\n{0 'b 2', 1 '5,0.6', 3 1}\n",
        HEADER.replace("forest {0,1}", "forest {1,0}")
        + "{1 '1.5,0\\n3,4'}\n{0 'b 2', 1 '5,0.6', 2 0, 3 1}\n",
        CLEAN.replace("{0,1}", "numeric"),
        CLEAN.replace("forest {0,1}", "forest numeric"),
    ],
)
def test_usual_forms_give_the_same_data(text):
    data = read({"w.arff": text})
    assert (content(data), data.feature_names) == (EXPECTED, ["x", "y value"])


def test_xml_labels_are_matched_by_name():
    assert content(read({"w.arff": CLEAN, "other.xml": xml("Sea", "forest")})) == EXPECTED
    assert "w.xml: The ARFF file has no attribute for the labels 'lake'" in refusal(
        {"w.arff": CLEAN, "w.xml": xml("lake")}
    )
    assert "w.xml: This is not well-formed" in refusal({"w.arff": CLEAN, "w.xml": "<labels"})


def test_the_xml_beside_the_file_is_picked_up(tmp_path):
    (tmp_path / "w.arff").write_text(CLEAN)
    (tmp_path / "w.xml").write_text(xml("sea"))
    with pytest.warns(UserWarning, match="never features: 'forest'"):
        assert read_dataset(tmp_path / "w.arff").label_names == ["sea"]


def test_one_unknown_label_is_settled_as_in_a_table():
    files = {"w.arff": CLEAN.replace("',0,1", "',?,1")}
    assert content(read(files, unknown_flags="absent")) == EXPECTED
    assert read(files, unknown_flags="unlabelled").labelled.tolist() == [True, False]


def test_a_class_attribute_gives_one_label_a_value():
    header = HEADER.replace("@attribute forest {0,1}\n", "").replace("sea {0,1}", "c {forest,sea}")
    rows = "a,'1.5,0\\n3,4',forest\n'b 2','5,0.6',sea"
    assert content(read({"w.arff": header + rows})) == EXPECTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("3,4", "3,?"), "Bag 'a', instance 2, has nan for 'y value'"),
        (CLEAN.replace("3,4", "three,4"), "Line 11: Instance 2: Feature 'x' is 'three'"),
        (CLEAN.replace("3,4", "3"), "Line 11: Instance 2: There are 1 values where 2"),
        (CLEAN.replace("'5,6e-1'", "''"), "Line 12: The bag is empty"),
        (CLEAN.replace("',0,1", "',0,?"), "Row 12, column 'sea' is a label but holds '?'"),
        (CLEAN.replace("',0,1", "',0,z"), "Row 12, column 'sea' is a label but holds 'z'"),
        (CLEAN[:-8], "Line 12: A quote is never closed"),
        (CLEAN[:-3], "Line 12: There are 3 values where 4"),
        (HEADER + "{9 1}", "Line 11: A sparse row"),
        (CLEAN.replace("\n'b 2'", "\na"), "Line 12: The id 'a' is used twice"),
        (HEADER, "no rows after @data"),
        (HEADER[:-6], "no @data line"),
        ("bag,x,sea\na,1,0", "Line 1: "),
        ("@relation flat\n@attribute x numeric\n@data\n1", "--bag-column"),
    ],
)
def test_faults_are_named_with_their_place(text, words):
    message = refusal({"w.arff": text})
    assert message.startswith("w.arff: ")
    assert words in message
