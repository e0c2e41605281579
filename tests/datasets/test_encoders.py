from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from miml_core import MIMLError, compare, read_dataset, rebag
from miml_core._runtime.workspace import Workspace
from miml_core.datasets.picture_files import encode_picture, open_picture
from miml_core.evaluation import Experiment
from miml_core.labelling import labeller_for
from miml_core.media import DINOV2, download_notice, patch_terms
from miml_core.media.bagging import generated
from miml_core.media.encoder import PictureEncoder, TextEncoder
from miml_core.media.pretrained import MINILM
from tests.tiny_model import write_tiny_dinov2


def cosines(first, second):
    return np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))


def test_both_encoders_agree_with_transformers(real_models, outfits):
    transformers = pytest.importorskip("transformers", reason="needs torch and transformers")
    import torch

    model = transformers.AutoModel.from_pretrained(DINOV2.folder())
    for rows, columns in [(9, 9), (10, 15), (50, 3)]:
        image = open_picture(outfits.pictures[rows]).resize((14 * columns, 14 * rows))
        pixels = (np.asarray(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        output = model(torch.tensor(pixels).float().permute(2, 0, 1)[None])
        theirs = output.last_hidden_state[0, 1:].detach().numpy()
        ours = PictureEncoder.load()([image.rotate(9), image], rows, columns)[1].reshape(
            theirs.shape
        )
        assert cosines(ours, theirs).min() > 0.9999
        assert np.linalg.norm(ours - theirs) < 0.005 * np.linalg.norm(theirs)

    model = transformers.AutoModel.from_pretrained(MINILM.folder())
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        MINILM.repository, revision=MINILM.revision
    )
    for text in ["", "Café prices ROSE 3% in 東京.", "An unforeseeable voyage. " * 99]:
        tokens = tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
        theirs = model(**tokens).last_hidden_state[0].mean(0).detach().numpy()
        np.testing.assert_allclose(TextEncoder.load()(text), theirs, atol=0.003)


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (2, 300), (90, 120)])
def test_a_region_is_the_sum_of_its_patches_terms(outfits, size):
    picture = encode_picture(open_picture(outfits.pictures[0]).resize(size), "PNG")
    fields = generated([picture], "dinov2-regions")
    [bag], [regions] = fields["bags"], fields["regions"]
    terms, numbers = patch_terms(picture)
    np.testing.assert_allclose(bag, [terms[numbers == k].sum(0) for k in range(len(bag))])
    np.testing.assert_allclose(np.linalg.norm(bag, axis=1), 1)
    assert (len(numbers) > numbers.shape[1]) == (size[1] > size[0])
    segments = Image.open(BytesIO(regions.segments))
    assert np.array_equal(segments.resize(numbers.shape[::-1], Image.Resampling.NEAREST), numbers)


@pytest.mark.parametrize("frame", [0, 5], ids=["plain", "in a dark frame"])
def test_outlines_follow_a_thing_more_finely_than_patches_do(frame):
    image = Image.new("RGB", (225, 150), "skyblue")
    ImageDraw.Draw(image).circle((100, 70), 42, "red")
    is_red = np.asarray(image)[..., 2] == 0
    image = ImageOps.expand(ImageOps.crop(image, frame), frame)
    [regions] = generated([encode_picture(image, "PNG")], "dinov2-regions")["regions"]
    segments = np.asarray(Image.open(BytesIO(regions.segments)))
    assert ((segments == segments[70, 100]) != is_red).sum() < 0.06 * is_red.sum()
    assert segments[0, 0] == segments[25, 25]


def test_stopped_work_resumes_and_another_model_starts_afresh(outfits, monkeypatch, tmp_path):
    # One batch, since a second thread might be stopped halfway through a photo.
    encode, calls, data = PictureEncoder.__call__, [], outfits.subset(range(4))

    def counted(*arguments):
        calls.append(1)
        return encode(*arguments)

    def interrupted(*arguments):
        if len(calls) >= 3:
            raise KeyboardInterrupt
        return counted(*arguments)

    # Each has a memory of its own, as a new process would.
    with Workspace(folder=tmp_path).active(), pytest.raises(KeyboardInterrupt):
        monkeypatch.setattr(PictureEncoder, "__call__", interrupted)
        rebag(data, "dinov2-regions")
    monkeypatch.setattr(PictureEncoder, "__call__", counted)
    with Workspace(folder=tmp_path).active():
        resumed = rebag(data, "dinov2-regions")
        assert len(calls) == 4
        with Workspace().active():
            assert rebag(data, "dinov2-regions").digest == resumed.digest
        monkeypatch.setenv("MIML_DINOV2", write_tiny_dinov2(tmp_path, seed=1))
        assert rebag(data, "dinov2-regions").digest != resumed.digest


@pytest.mark.parametrize("damaged", ["config.json", "model.safetensors"])
def test_a_damaged_model_is_named_with_the_way_out(outfits, monkeypatch, tmp_path, damaged):
    monkeypatch.setenv("MIML_DINOV2", write_tiny_dinov2(tmp_path))
    (tmp_path / damaged).write_text("{}")
    with pytest.raises(MIMLError, match=r"cannot be read from.*MIML_DINOV2.*grid-3"):
        rebag(outfits, "dinov2")


def test_a_download_is_announced_and_its_failure_swaps_nothing(no_model, photo_folder):
    assert "88 MB" in download_notice("tiles-dinov2") and not download_notice("grid-3")
    with pytest.warns(match="88 MB"), pytest.raises(MIMLError, match=r"be reached.*grid-3"):
        read_dataset(photo_folder)
    assert read_dataset(photo_folder, generator="grid-3").n_features == 36


def test_a_second_reading_encodes_nothing(photo_folder, monkeypatch):
    first = read_dataset(photo_folder)
    monkeypatch.delattr(PictureEncoder, "__call__")
    assert read_dataset(photo_folder).digest == first.digest


def test_the_choice_of_a_model_keeps_pretrained_bags(outfits):
    data = rebag(outfits.sample(30), "dinov2")
    labeller = labeller_for(Experiment(data), "auto", fixed=["distance", "scaling"])
    assert (labeller.n_candidates, labeller.experiment.data.generator) == (1, "dinov2")


def test_a_function_makes_bags_with_their_photos_and_places(photo_folder):
    def embed(picture):
        return np.asarray(picture.resize((3, 2))) / 255

    data = read_dataset(photo_folder, generator=embed)
    expected = embed(open_picture(data.pictures[1]))
    np.testing.assert_array_equal(data.bags[1], expected.reshape(6, 3))
    np.testing.assert_allclose(data.regions[1].boxes[3], [0, 0.5, 1 / 3, 1])
    assert data.generator is None
    new = read_dataset(photo_folder, like=data, generator=embed)
    np.testing.assert_array_equal(new.bags, data.bags)
    rows = rebag(data, lambda picture: embed(picture)[0])
    assert (rows.sizes[0], rows.regions, rows.pictures) == (3, None, data.pictures)


@pytest.mark.parametrize(
    ("generator", "reason"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError.*test_encoders.py"),
        (lambda _: np.zeros((1, 2, 2, 3)), "shape"),
        ("mine.py:embed", "Unknown"),
    ],
)
def test_a_faulty_generator_is_refused(photo_folder, generator, reason):
    with pytest.raises(MIMLError, match=reason):
        read_dataset(photo_folder, generator=generator)


@pytest.mark.filterwarnings("ignore:Bags of .* copies")
@pytest.mark.parametrize(
    ("name", "size", "least"),
    [
        ("scene-repaired", 80, 0.9),
        pytest.param("scene-repaired", 1000, 0.95, marks=pytest.mark.more_sets),
        pytest.param("corel", 1000, 0.77, marks=pytest.mark.more_sets),
    ],
)
def test_regions_reach_their_average_precision(downloaded, real_models, name, size, least):
    whole = downloaded(name)
    bags = np.sort(np.random.default_rng(0).permutation(len(whole))[:size])
    data = rebag(replace(whole.subset(bags), folds=None), "dinov2-regions")
    assert compare(data, ["miml-knn"], folds=5)["average_precision"].mean() >= least
