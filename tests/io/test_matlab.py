import struct
import zlib
from io import BytesIO

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat, savemat

from miml_core.io.formats.matlab.variables import load_variables
from tests.io.samples import cells, choice, read, refusal, upload

BAGS = [np.arange(8.0).reshape(2, 4), np.array([[9.0, 8, 7, 6]]), np.arange(12.0).reshape(3, 4)]
LABELS = np.array([[1.0, 0], [0, 0], [1, 1]])
TRANSPOSED = [bag.T for bag in BAGS]


def v5(compress=True, **variables):
    buffer = BytesIO()
    savemat(buffer, variables, do_compression=compress)
    return buffer.getvalue()


def v73(amend=lambda file: None, **variables):
    """HDF5 as MATLAB lays it out: transposed, with cells as references and text as UTF-16."""

    def put(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, inner in value.items():
                put(node, field, inner)
        elif sparse.issparse(value):
            node, kind = group.create_group(name), "double"
            node["jc"] = value.indptr.astype("u8")
            if value.nnz:
                node.update(data=value.data, ir=value.indices.astype("u8"))
            node.attrs["MATLAB_sparse"] = value.shape[0]
        elif isinstance(value, str):
            codes = np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]
            node, kind = group.create_dataset(name, data=codes), "char"
        elif value.dtype == object:
            links = [put(refs, str(len(refs)), cell).ref for cell in value.flat]
            links = np.array(links, h5py.ref_dtype).reshape(value.shape).T
            node, kind = group.create_dataset(name, data=links), "cell"
        elif value.size == 0:
            node, kind = group.create_dataset(name, data=np.array(value.shape, "u8")), "double"
            node.attrs["MATLAB_empty"] = 1
        else:
            node, kind = group.create_dataset(name, data=value.T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    buffer = BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        refs = file.create_group("#refs#")
        for name, value in variables.items():
            put(file, name, value)
        amend(file)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + buffer.getvalue()[128:]


@pytest.fixture(params=[v5, v73])
def mat(request):
    return lambda **variables: {"m.mat": request.param(**variables)}


def assert_expected(data):
    assert [bag.tolist() for bag in data.bags] == [bag.tolist() for bag in BAGS]
    assert data.labels.tolist() == LABELS.tolist()


@pytest.mark.parametrize(
    "variables",
    [
        {"bags": cells(*BAGS), "targets": 2 * LABELS.T - 1},
        {"X": cells(*TRANSPOSED).T, "Y": LABELS, "Y_backup": np.ones((3, 5))},
        {"Sacs": cells(*(bag.astype(np.uint8) for bag in BAGS)), "Verite": LABELS.astype(np.int8)},
        {"set": {"inner": {"Bags": cells(*BAGS)}, "Target": LABELS}, "note": "hello"},
        {"bags": cells(*map(sparse.csc_array, BAGS)), "labels": sparse.csc_array(LABELS)},
        {"bags": cells(*BAGS), "labels": cells(*LABELS[:, None])},
    ],
)
def test_usual_layouts_give_the_same_data(mat, variables):
    assert_expected(read(mat(**variables)))


def test_a_sparse_matrix_may_be_all_zeros(mat):
    data = read(mat(bags=cells(*BAGS[:2], sparse.csc_array((3, 4))), targets=LABELS))
    assert data.bags[2].tolist() == [[0] * 4] * 3


def test_a_struct_array_holds_one_bag_an_element():
    records = np.empty(3, [("instances", object), ("label", object)])
    records["instances"], records["label"] = cells(*BAGS).ravel(), cells(*LABELS).ravel()
    assert_expected(read({"m.mat": v5(bag=records)}))


def test_names_are_read(mat):
    data = read(mat(bags=cells(*BAGS), targets=LABELS, class_name=cells("forêt", "sea")))
    assert data.label_names == ["forêt", "sea"]


@pytest.mark.parametrize("nested", [False, True])
def test_a_train_test_pair_keeps_its_split(mat, nested):
    parts = {
        "train": {"bags": cells(*BAGS[:2]), "target": LABELS[:2].T},
        "test": {"bags": cells(BAGS[2]), "target": LABELS[2:].T},
    }
    flat = {f"{part}_{name}": value for part in parts for name, value in parts[part].items()}
    files = mat(**(parts if nested else flat))
    data = read(files)
    assert_expected(data)
    assert data.folds.tolist() == [-1, -1, 0]
    understood = {option: role.value for option, role in upload(files).choices.items()}
    assert read(files, **understood).digest == data.digest


def test_rival_variables_are_asked_about(mat):
    files = mat(a=cells(*BAGS), b=cells(*BAGS[::-1]), p=LABELS, q=1 - LABELS)
    reading = upload(files)
    assert "--bags-variable" in reading.error
    assert choice(reading, "bags_variable").candidates == ["a", "b"]
    assert reading.preview["size"].tolist() == ["3 × 1", "3 × 1", "3 × 2", "3 × 2"]
    assert "--labels-variable" in refusal(files, bags_variable="a")
    assert_expected(read(files, bags_variable="a", labels_variable="P"))


def test_a_square_label_matrix_is_asked_about(mat):
    square = np.triu(np.ones((3, 3)))
    files = mat(bags=cells(*BAGS), targets=square)
    assert "--labels-in" in refusal(files)
    assert read(files, labels_in="rows").labels.tolist() == square.T.tolist()


@pytest.mark.parametrize(("name", "shape"), [("bags", (2, 2)), ("bags", (4, 2)), ("X", (2, 4))])
def test_bags_of_one_shape_are_asked_about(mat, name, shape):
    bag = np.arange(np.prod(shape)).reshape(shape)
    files = mat(**{name: cells(bag, bag, bag)}, targets=LABELS)
    assert "--instances-in" in refusal(files)
    assert read(files, instances_in="columns").bags[0].tolist() == bag.T.tolist()


def test_one_bag_with_a_feature_missing_is_not_read_sideways(mat):
    files = mat(bags=cells(*[np.ones((2, 4))] * 5, np.ones((2, 3))), targets=np.ones((6, 2)))
    assert "--instances-in" in refusal(files)
    assert "bags{6} has 3 features, but other bags have 4" in refusal(files, instances_in="rows")


@pytest.mark.parametrize(
    ("last_bag", "labels", "words"),
    [
        (np.empty((0, 0)), LABELS, "bags{3} is empty"),
        (np.ones((3, 5)), LABELS, "bags{3} has 5 features"),
        (np.array([[1, np.nan, 1, 1]]), LABELS, "Bag '3', instance 1, has nan for 'f2'"),
        ("text", LABELS, "bags{3} is empty, or no matrix"),
        (BAGS[2], LABELS[:2], "targets is 2 × 2"),
        (BAGS[2], 2 * LABELS, "targets is 3 × 2 and holds '0.0', '2.0'"),
        (BAGS[2], np.array([[1, -1], [-1, 0], [1, 1]]), "targets is 3 × 2 and holds '-1"),
    ],
)
def test_faults_are_named_with_their_place(mat, last_bag, labels, words):
    assert f"m.mat: {words}" in refusal(mat(bags=cells(*BAGS[:2], last_bag), targets=labels))


def test_wrong_and_cut_off_files_are_refused(mat):
    whole = mat(bags=cells(*BAGS), targets=LABELS)["m.mat"]
    assert "cut off or damaged" in refusal({"m.mat": whole[:-20]})
    assert "not a MATLAB file" in refusal({"m.mat": "bag,x,sea"})
    assert "None of its variables ('a')" in refusal(mat(a=LABELS))


def test_a_wrong_type_code_is_refused():
    whole = v5(compress=False, bags=cells(*BAGS), targets=LABELS)
    damaged = whole.replace(struct.pack("<II", 9, 64), struct.pack("<II", 200, 64))
    assert "damaged" in refusal({"m.mat": damaged})


def test_text_without_dimensions_is_refused():
    parts = struct.pack("<8I", 6, 8, 4, 0, 5, 0, 0x10001, ord("a")) + struct.pack(
        "<2I", 0x10010, 98
    )
    assert "damaged" in refusal({"m.mat": v5() + struct.pack("<II", 14, len(parts)) + parts})


def test_a_sparse_matrix_with_disordered_columns_is_refused():
    whole = v5(compress=False, bags=cells(*BAGS), targets=sparse.csc_array(LABELS))
    damaged = whole.replace(struct.pack("<3I", 0, 2, 3), struct.pack("<3I", 0, 10**8, 0))
    assert "damaged" in refusal({"m.mat": damaged})


def test_declared_sizes_are_checked_before_allocating():
    whole = v5(compress=False, bags=cells(*BAGS), targets=LABELS)
    many_bags = whole.replace(struct.pack("<4I", 5, 8, 3, 1), struct.pack("<4I", 5, 8, 10**9, 1))
    packed = zlib.compress(struct.pack("<II", 14, 3 * 2**30))
    inflating = whole[:128] + struct.pack("<II", 15, len(packed)) + packed
    huge_sparse = v5(bags=cells(sparse.csc_array((10**9, 4))), targets=LABELS)
    huge_hdf5 = v73(lambda file: file.create_dataset("x", (10**6, 10**6), "f8", chunks=True))
    for content in (many_bags, inflating, huge_sparse, huge_hdf5):
        assert "past the limit of 2 GB" in refusal({"m.mat": content})


def test_hdf5_never_reads_another_file(tmp_path):
    other = tmp_path / "other.bin"
    other.write_bytes(bytes(48))
    for amend in (
        lambda file: file.create_dataset("y", (2, 3), "f8", external=[(str(other), 0, 48)]),
        lambda file: file.update(y=h5py.ExternalLink(str(other), "/y")),
    ):
        assert "data in other files" in refusal({"m.mat": v73(amend, bags=cells(*BAGS))})


def test_an_hdf5_group_that_holds_itself_is_refused():
    assert "damaged" in refusal({"m.mat": v73(lambda file: file.update(again=file["/"]))})


def test_every_type_and_shape_is_read_as_scipy_reads_it():
    values = {f"v{code}": np.arange(24).reshape(2, 3, 4).astype(code) for code in "bBhHiIqQfd?"}
    content = v5(**values, lines=np.array(["été 🌲", "ab  c"]), nothing="", z=np.ones(2) * 1j)
    found, expected = load_variables(content), loadmat(BytesIO(content))
    assert all(np.array_equal(found[name], expected[name]) for name in values)
    assert (found["lines"], found["nothing"]) == (expected["lines"].tolist(), [])
    assert found["vf"].dtype == np.float32 and "z" not in found


def test_objects_beside_the_data_are_skipped_without_a_warning(recwarn):
    def element(kind, body):
        return struct.pack("<II", kind, len(body)) + body + bytes(-len(body) % 8)

    def string_object(name):
        head = element(6, struct.pack("<II", 17, 0))
        texts = b"".join(element(1, text) for text in (name, b"MCOS", b"string"))
        return element(14, head + texts + v5(False, x=np.ones((6, 1), np.uint32))[128:])

    plain = v5(bags=cells(*BAGS), targets=LABELS)
    mixed = plain[:128] + string_object(b"title") + string_object(b"notes") + plain[128:]
    assert read({"d.mat": mixed}).labels.tolist() == LABELS.tolist()
    assert not recwarn
