from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps, UnidentifiedImageError

from miml_core import MIMLError, rebag
from miml_core.datasets.picture_files import encode_picture, open_picture, stored_picture
from miml_core.media.bagging import generated
from miml_core.media.pictures.regions import anchors, outlines, patch
from tests.brute_force import learnable


@pytest.mark.parametrize(
    ("image", "file_format", "expected"),
    [
        (Image.new("L", (8, 8), 100), "PNG", (100, 100, 100)),
        (Image.new("I;16", (8, 8), 100 * 257), "PNG", (100, 100, 100)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("RGB", (8, 8), (0, 0, 250)), "WEBP", (0, 0, 250)),
    ],
)
def test_every_kind_of_picture_becomes_the_right_rgb(image, file_format, expected):
    found = open_picture(encode_picture(image, file_format))
    np.testing.assert_allclose(found.getpixel((4, 4)), expected, atol=3)


def test_exif_rotation_survives_shrinking():
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = encode_picture(Image.new("RGB", (1536, 768)), exif=exif)
    assert open_picture(stored_picture(photo)).size == (192, 384)


@pytest.mark.parametrize(
    "content", [b"", b"not a picture", encode_picture(Image.effect_noise((64, 64), 50))[:900]]
)
def test_a_broken_picture_is_refused(content):
    with pytest.raises(MIMLError, match="not a whole JPEG"):
        stored_picture(content)


@pytest.mark.parametrize("side", [9000, 14_000], ids=["past our limit", "past Pillow's too"])
def test_a_huge_picture_is_to_be_scaled_down(side):
    bitmap = bytearray(encode_picture(Image.new("1", (1, 1)), "BMP"))
    bitmap[18:26] = 2 * side.to_bytes(4, "little")  # its stated width and height
    with pytest.raises(MIMLError, match="80 megapixels"):
        stored_picture(bytes(bitmap))


@pytest.mark.parametrize("name", ["sbn", "grid-2", "grid-4", "slic"])
@pytest.mark.parametrize("size", [(1, 1), (300, 3), (90, 120)])
def test_generators_give_finite_bags_with_a_place_an_instance(name, size):
    fields = generated([encode_picture(Image.linear_gradient("L").resize(size), "PNG")], name)
    [bag], [regions] = fields["bags"], fields["regions"]
    assert np.isfinite(bag).all() and bag.shape[1] == len(fields["feature_names"])
    assert anchors(regions).shape == (len(bag), 2)
    corners = np.vstack(outlines(regions, 0))
    assert (corners >= regions.boxes[0, :2] - 0.02).all()
    assert (corners <= regions.boxes[0, 2:] + 0.02).all()


@pytest.mark.parametrize(
    ("name", "red"), [("grid-3", "red mean"), ("slic", "red mean"), ("sbn", "blob red")]
)
def test_an_instance_describes_the_place_that_it_points_to(name, red):
    x, y = np.meshgrid(np.arange(140), np.arange(100))
    image = Image.fromarray(np.dstack([x + y, 0 * x, 0 * x]).astype(np.uint8))
    fields = generated([encode_picture(image, "PNG")], name)
    [bag], [regions] = fields["bags"], fields["regions"]
    np.testing.assert_allclose(
        bag[:, fields["feature_names"].index(red)], anchors(regions) @ [140, 100], atol=4
    )
    if regions.segments is None:
        assert np.asarray(patch(image, regions, 5))[..., 0].mean() == pytest.approx(
            bag[5, 0], abs=3
        )


def test_bags_made_side_by_side_keep_their_order():
    pictures = [encode_picture(Image.new("L", (4, 4), gray), "PNG") for gray in range(60)]
    assert [bag[0, 0] for bag in generated(pictures, "sbn")["bags"]] == pytest.approx(range(60))


def test_rebagging_keeps_labels_and_needs_pictures(outfits):
    some = outfits.sample(30)
    made = rebag(some, "sbn")
    assert (made.n_features, made.generator, made.instance_labels) == (15, "sbn", None)
    assert (made.labels == some.labels).all()
    with pytest.raises(MIMLError, match="no pictures"):
        rebag(learnable(), "sbn")


@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    photo = encode_picture(Image.fromarray(pixels), "PNG", exif=exif)
    assert np.array_equal(open_picture(photo), ImageOps.exif_transpose(Image.open(BytesIO(photo))))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP"])
def test_a_picture_that_pillow_opens_is_read_whatever_its_metadata(file_format):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "maker", 0x011A: 72.0, 0x0128: 2})
    whole = exif.tobytes()
    damaged = [whole[:at] for at in range(7, len(whole))] + [
        whole[:at] + bytes([byte]) + whole[at + 1 :]
        for at in range(6, len(whole))
        for byte in (0, 1, 2, 5, 7, 12, 255)
    ]
    for metadata in damaged:
        photo = encode_picture(Image.new("RGB", (8, 4)), file_format, exif=metadata)
        try:
            Image.open(BytesIO(photo))
        except UnidentifiedImageError:
            with pytest.raises(MIMLError, match="Save it again"):
                stored_picture(photo)
        else:
            assert open_picture(stored_picture(photo)).size in ((8, 4), (4, 8))
