"""Pascal VOC: an XML file for each photo, and perhaps lists of those to train and test on."""

import re
from posixpath import basename

from miml_core._runtime.errors import MIMLError
from miml_core.io.files import Files
from miml_core.io.formats.annotated import labels_by_file, parts_by_lists, xml_in
from miml_core.io.formats.base import AnnotationFormat
from miml_core.io.formats.pictures import PHOTOS
from miml_core.io.iterables import without
from miml_core.io.names import quoted
from miml_core.io.partners import twins
from miml_core.io.tables.bag_index import BagIndex
from miml_core.io.tables.table import Table


def _recognize(files: Files) -> Files:
    xmls = VOC.among(files)
    photos = PHOTOS.among(files)
    folders = {file.folder for file in xmls if getattr(xml_in(file), "tag", "") == "annotation"}
    # A file that is damaged is one of them too, and must not pass for a photo without labels.
    annotations = [file for file in xmls if file.folder in folders]
    lists = [
        file
        for file in files
        if "imagesets" in file.folder.lower() or file.name.lower() == "labelmap.txt"
    ]
    # Beside JPEGImages, other pictures are masks and previews.
    others = [file for file in photos if "jpegimages" not in file.folder.lower()]
    return annotations and annotations + lists + (others if others != photos else [])


def _read(claimed: Files, files: Files) -> Table:
    # The name inside is often that of a photo before it was renamed.
    photos = twins(VOC.among(claimed), PHOTOS.among(without(files, claimed)))
    labels = {}
    taken = {*map(basename, photos.values())}
    for file in VOC.among(claimed):
        root = xml_in(file)
        if root is None:
            raise MIMLError(f"{quoted(file.name)} is not well-formed XML. Correct it or remove it.")
        inside = root.findtext("filename")
        unpaired = f"{file.folder}/{file.name}" if not inside or inside in taken else inside
        names = [(name.text or "").strip() for name in root.findall("object/name")]
        labels[photos.get(file, unpaired)] = names
    lists = [file for file in claimed if re.search("(?i)imagesets(/main)?$", file.folder)]
    index = BagIndex([*labels], "photo", PHOTOS.suffixes)
    stems = {file.stem for file in lists}
    # In a list such as heron_train.txt, a 1 marks the photos with that tag.
    for file in lists:
        for subset in (stem for stem in stems if file.stem.endswith(f"_{stem}")):
            for name in re.findall(r"(?m)^(.*\S)\s+1\s*$", file.text()):
                for id_ in index.named(name)[:1]:
                    labels[index.paths[id_]].append(file.stem.removesuffix(f"_{subset}"))
    return labels_by_file(labels, parts=parts_by_lists(labels, lists))


VOC = AnnotationFormat((".xml",), "The VOC annotations", _recognize, _read)
