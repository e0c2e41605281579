"""The files behind the downloaded sets, each at a pinned commit."""

from urllib.parse import quote

from miml_core.catalog.download import Download


def _file(repository: str, commit: str, path: str, size: int, sha256: str) -> Download:
    url = f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(path)}"
    return Download(path.rpartition("/")[2], url, size, sha256)


def _lamda(name: str, size: int, sha256: str) -> Download:
    commit = "11a94301b076edccf9715715eee0108e7800b8e6"
    return _file("sandgh/mtp_stage1", commit, f"emnlp_2016/MIMLSVM/{name}", size, sha256)


def _archive(repository: str, commit: str) -> str:
    return f"https://github.com/{repository}/archive/{commit}.zip"


SCENE_BAGS = _lamda(
    "miml-image-data.mat",
    631_869,
    "6967efea30ebad3a33a1d91bf1d0f9cdca9a4b7fc619c360d16d38515c6dda91",
)
REUTERS_BAGS = _lamda(
    "miml-text-data.mat",
    146_006,
    "180d3043ba610dcb950e5e982512fac8f07f72b8196e509922cf753b18b4f339",
)
TEN_FOLDS = _lamda(
    "10CV.mat", 3_425, "427501733b4867f61e2d484386ff4e0ccec35e8cb79d539b1fc81cf59a2ef1dd"
)
BIRDS_BAGS = _file(
    "kdis-lab/MIML",
    "f0e7525becd11e7d3c3d9f5893f06ab11e2063d5",
    "mavenProject/data/miml_birds.arff",
    735_908,
    "9d1745ee3085713d0ee7c5bb66f6817774cc04f44d4f372ddb27366517bff17c",
)
MSRC_BAGS = _file(
    "TonyZZX/MultiGraph_MultiLabel_Learning",
    "4ade8c232e419102bc60e99ecd4bb851aeafceb0",
    "Characteristic Subgraph Mining/MSRC_test/MSRC_MIML.mat",
    419_827,
    "8d9bc9cc1ff2531cc1ccafae937ae7bcf60f609f9613ed6bf29ff9c4675d041e",
)
SCENE_PICTURES = Download(
    "scene-images.zip",
    _archive("itanvir/miml-classification", "b03da2be3e4909b26c77856a8241603f119a22d5"),
    25_740_250,
    "d155d213b4ad6374a8474216c1043c06df1b5affda927fe646fed3733c161e78",
    members=r"miml_dataset/images/\d+\.jpg",
)
COREL_PICTURES = Download(
    "corel-5k.zip",
    _archive("converk/corel-5k", "76c18b67c47917b630f72266e8fc61555c58756b"),
    31_602_145,
    "c32767c8db183142bca85b7be210cb20766e734f7f1645b929bd41b43d3c3e98",
    members=r"images/\d+/\d+\.jpeg|labels/(training_label|test_label|words)",
)
REUTERS_ARTICLES = Download(
    "reuters-21578.zip",
    _archive("mihaibogdan10/json-reuters-21578", "af8b9c6096e4a4625a490ab41b676927265c3fec"),
    8_106_028,
    "0a6692136dd6decf60604e16b4230bc297468b9d993061df573408ae9f273d18",
    members=r"json-data/reut2-\d+\.json",
)
ESC_CLIPS = Download(
    "esc-10.zip",
    _archive("karolpiczak/ESC-10", "553c8f1743b9dba6b282e1323c3ca8fa76923448"),
    41_761_642,
    "b3174f7b15363d768d37c6df5989ef38a242e691ad956b5caf24eec4bdffb2c8",
    members=r"[^/]+/[^/]+\.ogg|README\.txt",
)
