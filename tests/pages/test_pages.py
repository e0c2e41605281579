import re
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from miml_core.reporting.tables import quality_table

from miml_core import MIMLSVM, Dataset, MIMLMetricLearner, compare
from miml_core._runtime import workspace
from miml_core._runtime.progress import Estimate, check
from miml_core._runtime.wording import fixed
from miml_core.catalog.named_sets import CATALOG
from miml_core.evaluation.measures import PAPER_MEASURES
from miml_core.neighbors import search as nearest
from miml_core.neighbors import sharing as space
from miml_core.papers import SECTIONS
from miml_core.views.names import told_apart
from pages.server.hosting import Server
from pages.server.jobs import Hold
from pages.ui import sets, work
from pages.ui.navigation import script
from pages.ui.text import plain
from tests.brute_force import learnable
from tests.io.samples import document_table, read
from tests.pages.reading import button, go, markup, pick, said, traces, unexplained, url

CHART, CARDS, TABLE = "plotly_chart", "bidi_component", "dataframe"
VIEWS = [
    ("data", {}, CARDS),
    ("data", {"data_view": "audit"}, "download_button"),
    ("data", {"data_view": "audit", "audit_list": "duplicates", "edits": "[[1]]"}, "button"),
    ("predict", {}, CARDS),
    ("predict", {"labeller": "set-kernel", "new": "files"}, "file_uploader"),
    ("data", {"data_view": "catalog"}, "button"),
    ("data", {"data_view": "upload"}, "file_uploader"),
    ("data", {"data_view": "export"}, "download_button"),
    ("sweep", {"learned": "true", "bands": "true"}, CHART),
    ("sweep", {"algorithm": "citation-knn", "folds": "holdout"}, CHART),
    *(("compare", {"compare_view": view}, CHART) for view in ("folds", "time", "labels")),
    ("compare", {"folds": "holdout", "more": "true"}, TABLE),
    (
        "compare",
        {
            "split": "stratified",
            "repeats": 2,
            "algorithms": "mimlrbf+calibrated",
            "compare_view": "labels",
        },
        CHART,
    ),
    ("sweep", {"algorithm": "ml-knn"}, CHART),
    ("sweep", {"algorithm": "mimlsvm", "curves": "none", "along": "distance"}, CHART),
    ("sweep", {"along": "metric.max_iter", "grid.metric.max_iter": "1,2", "r_range": "1,2"}, CHART),
    ("neighbors", {}, CARDS),
    ("neighbors", {"view": "map", "color": ":errors", "selected": "first", "c": 0}, CARDS),
    ("neighbors", {"view": "instances", "scorer": "miml-knn+metric"}, CARDS),
    ("neighbors", {"right": "euclidean,distance=minmax", "order": "different"}, CARDS),
    ("neighbors", {"order": "missed"}, CARDS),
    *(("neighbors", {"bag": "first", "distance": kind}, "code") for kind in ("average", "minmax")),
    ("neighbors", {"bag": "first", "algorithm": "citation-knn", "c": 0}, CARDS),
    *(("metric", {"shows": view}, CHART) for view in ("path", "features", "centers")),
    ("metric", {"shows": "patches"}, CARDS),
    ("metric", {"metric.n_centers": 2, "metric.n_components": 1, "iteration": 0}, CHART),
]


def warnings_in(test):
    """But for the one that so few bags, or labels drawn by chance, rightly get."""
    return [one.value for one in test.warning if "no better than the label prior" not in one.value]


@pytest.fixture(scope="module", params=["pictures", "documents", "features", "tiny", "many labels"])
def own(request, outfits):
    if request.param == "documents":
        return read({"notes.csv": document_table()})
    if request.param == "many labels":
        data = learnable(60)
        return Dataset(data.bags, np.random.default_rng(0).random((60, 120)) < 0.03)
    return {"pictures": outfits.sample(80), "features": learnable(), "tiny": learnable(7)}[
        request.param
    ]


@pytest.mark.parametrize(("page", "choices", "result"), VIEWS, ids=str)
def test_every_view_shows_a_result_on_arrival(visit, own, page, choices, result):
    choices = {key: own.bag_ids[0] if value == "first" else value for key, value in choices.items()}
    test = visit(page, own, **{"folds": 3} | choices)
    assert not test.error and not warnings_in(test)
    assert test.get(result)
    said = markup(test) + "".join(one.value for one in (*test.markdown, *test.caption, *test.code))
    said += "".join(one.value.to_csv() for one in test.dataframe)
    assert not unexplained(test)
    assert not re.search(
        r"(?<![\d.,\w#-])1 (bag|label|feature|neighbor|reference|citer|vote)s\b", said
    )
    assert not re.search(r"\b(nan|inf|None)\b|-0\.0+\b", re.sub("<[^>]*>", " ", said))


@pytest.mark.parametrize(
    "page", ["learn", "data", "sweep", "compare", "neighbors", "metric", "predict"]
)
@pytest.mark.slow
def test_sets_too_odd_to_learn_from_give_messages_and_no_traceback(visit, page):
    for odd in (
        Dataset([[[1.0]]], [[1]]),
        Dataset([[[1.0]], [[2.0]]], [[1, 0], [0, 1]]),
        Dataset([np.ones((2, 3))] * 12, np.eye(3, dtype=bool).repeat(4, axis=0)),
        Dataset(learnable(12).bags, np.zeros((12, 2), bool)),
        Dataset(learnable(12).bags, np.zeros((12, 2), bool), labelled=np.zeros(12, bool)),
    ):
        test = visit(page, odd, folds=2)
        assert test.get(CHART) or test.get(CARDS) or test.dataframe or test.error or test.info
        assert all(re.search("bags|labels", one.value) for one in test.error)


@pytest.mark.parametrize("page", ["sweep", "compare", "neighbors", "metric"])
def test_a_mangled_url_falls_back_to_the_defaults(visit, page):
    keys = "scaling distance folds seed r c r_range fold page order label sample measure"
    test = visit(page, learnable(), **dict.fromkeys(keys.split(), "-9x"))
    assert not test.error
    assert test.selectbox("scaling").value == "standard"
    assert "scaling '-9x'" in test.warning[0].value and "scaling" not in url(test)


def test_an_unknown_set_says_so(visit):
    test = visit("data", dataset="own-1")
    assert "no data set" in test.warning[0].value
    assert url(test)["dataset"] == "outfits"


def test_a_link_is_followed_after_an_unknown_set(visit):
    test = visit("data", dataset="nowhere")
    test.query_params["dataset"] = "earth"
    assert test.run().sidebar.selectbox[0].value == "earth"


def test_choices_hold_across_pages_and_a_new_set_starts_from_its_presets(visit):
    test = visit("sweep", learnable())
    test.selectbox("distance").select("maximal").run()
    test.query_params.clear()
    test.switch_page(str(script("neighbors"))).run()
    assert test.selectbox("distance").value == "maximal"
    assert url(test) == {"dataset": test.selectbox("dataset").value, "distance": "maximal"}
    test.selectbox("dataset").select("earth").run()
    assert url(test) == {"dataset": "earth"}


def test_the_sweep_draws_a_curve_for_each_r_in_six_panels(visit):
    test = visit("sweep", learnable(), folds=3)
    assert len(traces(test)) == 6 * 5
    test.slider("r_range").set_range(3, 5).run()
    assert {trace["name"] for trace in traces(test)} == {"r = 3", "r = 5"}
    assert url(test)["r_range"] == "3,5"


def test_compare_shows_the_librarys_numbers_for_the_chosen_parameters(visit):
    names = ["miml-knn", "mimlsvm+metric"]
    test = visit(
        "compare", learnable(), algorithms=",".join(names), folds=3, r=4, c=9, **{"mimlsvm.C": 5}
    )
    rows = compare(
        learnable(), [*names, "label-prior"], folds=3, r=4, c=9, parameters={"mimlsvm": {"C": 5}}
    )
    assert (
        test.dataframe[0].value.values.tolist()
        == quality_table(rows, PAPER_MEASURES).values.tolist()
    )


def test_r_and_c_from_compare_reach_neighbors(visit):
    test = visit("neighbors", learnable(), bag=1, **{"miml-knn.r": 3, "miml-knn.c": 2})
    assert (test.slider("r").value, test.slider("c").value) == (3, 2)
    assert "3 references" in markup(test)


def test_a_small_easy_set_starts_at_settings_that_solve_it(visit):
    labels = np.eye(3, dtype=bool).repeat(5, axis=0)
    bags = 10.0 * labels[:, None] + np.random.default_rng(0).normal(size=(15, 2, 3))
    table = visit("compare", Dataset(bags, labels), algorithms="miml-knn").dataframe[0].value
    assert float(table["Average precision ↑"][0].split()[0]) > 0.8


def test_one_failing_algorithm_leaves_the_rest(visit):
    test = visit("compare", learnable(), algorithms="miml-knn,label-prior", **{"miml-knn.r": 500})
    assert "r = 500 needs at least" in test.error[0].value
    assert test.dataframe[0].value["Algorithm"].tolist() == ["Label prior"]


def test_slow_choices_wait_for_a_click_while_quick_ones_run(visit, monkeypatch):
    may_finish = threading.Event()

    def held_back(*arguments, fit=MIMLSVM._fit):
        while not may_finish.wait(0.01):
            check()
        fit(*arguments)

    monkeypatch.setattr(work, "INTERACTIVE_SECONDS", 2)
    monkeypatch.setattr(MIMLSVM, "_fit", held_back)
    test = visit("compare", learnable(seed=8), algorithms="mimlsvm,ml-knn")
    assert any(re.search("paused: MIMLSVM on data.*at least", one.value) for one in test.markdown)
    assert test.dataframe[0].value["Algorithm"].tolist() == ["ML-kNN", "Label prior"]
    may_finish.set()
    button(test, "Run").click().run()
    assert test.dataframe[0].value["Algorithm"].tolist() == ["MIMLSVM", "ML-kNN", "Label prior"]


@pytest.mark.slow
def test_a_large_set_gets_an_estimate_a_command_and_a_subsample(visit, monkeypatch):
    monkeypatch.setattr(work, "INTERACTIVE_SECONDS", 2.0)
    random = np.random.default_rng(0)
    test = visit(
        "sweep", Dataset(random.normal(size=(20000, 12, 2)), random.random((20000, 3)) < 0.4)
    )
    assert not test.get("plotly_chart")
    assert test.code[0].value.startswith("miml sweep mine.csv")
    assert button(test, "Summarize each bag by 4 instances") and not unexplained(test)
    monkeypatch.setattr(work, "INTERACTIVE_SECONDS", 60.0)
    button(test, "Use a seeded subsample").click().run()
    assert traces(test) and f"--sample {url(test)['sample']}" in test.code[0].value


@pytest.mark.slow
def test_wide_bags_are_offered_a_summary_and_then_fewer_dimensions(visit, monkeypatch):
    def slow_when_wide(self, bags, labels, fit=MIMLSVM._fit):
        while bags[0].shape[1] > 32:
            time.sleep(0.01)
            check()
        fit(self, bags, labels)

    monkeypatch.setattr(work, "INTERACTIVE_SECONDS", 1.0)
    monkeypatch.setattr(MIMLSVM, "_fit", slow_when_wide)
    random = np.random.default_rng(0)
    data = Dataset(random.normal(size=(30, 9, 100)), random.random((30, 3)) < 0.4)
    test = visit("compare", data, algorithms="mimlsvm", folds=2)
    button(test, "Summarize each bag by 3 instances").click().run()
    assert not unexplained(test)
    monkeypatch.setattr(work, "INTERACTIVE_SECONDS", 60.0)
    button(test, "Reduce to 32 dimensions").click().run()
    rows = compare(data, ["mimlsvm"], folds=2, summarize=3, dimensions=32)
    shown = test.dataframe[0].value["Average precision ↑"][0]
    assert shown.startswith(fixed(rows["average_precision"].mean()))


def test_another_query_r_or_c_learns_and_measures_nothing(visit, monkeypatch):
    test = visit("neighbors", learnable(seed=3))
    before = markup(test)

    def forbidden(*_, **__):
        raise AssertionError("computed again")

    monkeypatch.setattr(MIMLMetricLearner, "_fit", forbidden)
    for module in (space, nearest):
        monkeypatch.setattr(module, "bag_distances", forbidden)
    monkeypatch.setattr("miml_core.neighbors.references.bag_distances", forbidden)
    test.slider("r").set_value(30).run().slider("c").set_value(40).run()
    button(test, "Next").click().run()
    assert markup(test) != before
    test.text_input("bag").set_value(" #17").run()
    assert not test.exception and "30 references" in markup(test)
    assert test.subheader[0].value.endswith("bag 17")


def test_a_missing_set_is_offered_and_the_papers_still_show_their_side(
    visit, tmp_path, monkeypatch
):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("MIML_MIRROR", str(tmp_path / "empty"))
    papers = visit("papers")
    table = papers.dataframe[0].value
    assert (table["Published"][0], table["Ours"][0]) == ("0.165 ± 0.007", "–")
    assert button(papers, "Download scene")
    test = visit("sweep", dataset="scene")
    assert CATALOG["scene"].terms in "".join(one.value for one in test.caption)
    assert not (tmp_path / "data").exists()
    button(test, "Download scene").click().run()
    assert "by hand" in test.error[0].value


def test_a_failed_download_keeps_the_open_set_and_waits_for_a_click(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("MIML_MIRROR", str(tmp_path / "empty"))
    test = visit("compare", dataset="earth", algorithms="ml-knn", folds=2, scaling="minmax")
    before = url(test)
    test.selectbox("dataset").select("msrc").run()
    button(test, "Download msrc").click().run()
    assert "by hand" in test.error[0].value and test.dataframe

    fetches = []
    monkeypatch.setattr(sets, "load_with_notice", lambda *given, **_: fetches.append(given))
    assert "by hand" in go(test, measure="coverage").error[0].value and not fetches
    assert before.items() <= url(button(test, "Not now").click().run()).items() and not test.error


def test_one_click_downloads_scene_and_sweeps_it(visit, downloaded, tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    test = visit("sweep", dataset="scene")
    button(test, "Download scene").click().run()
    assert any("Best: 0.78" in one.value for one in test.markdown)
    repair = visit("papers", result="repair")
    assert repair.dataframe[0].value["Ours, repaired"].iloc[-1].startswith("0.804")
    assert markup(repair).count("⚠ mismatched") == 12
    assert "rises from 0.787 to 0.804" in "".join(one.value for one in repair.markdown)
    seen = set()
    for page in range(19):
        seen |= set(
            re.findall("<bdi>(.*?)<", markup(visit("papers", result="repair", mismatched=page)))
        )
    assert len(seen) == 217


def test_the_gallery_hides_scenes_mismatched_bags_until_asked(visit, downloaded):
    downloaded("scene")
    test = visit("data", dataset="scene", label="sunset")
    assert "mismatched</small>" not in markup(test)
    assert markup(test.selectbox("marked").select("False").run()).count("⚠ mismatched") == 16
    only = visit("data", dataset="scene", marked="true")
    assert "217 bags." in said(only)


@pytest.mark.parametrize("result", SECTIONS)
def test_every_result_opens_with_its_claim_even_without_its_sets(
    visit, result, tmp_path, monkeypatch
):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    test = visit("papers", result=result)
    assert SECTIONS[result].claim in test.subheader[0].value and not unexplained(test)
    assert any("Not known yet" in one.value for one in test.markdown)
    assert [one["name"] for one in traces(test) if one["showlegend"]] == ["Published"]


def test_outfits_shows_its_bags_as_handbags_under_either_name(visit, outfits):
    assert "bag" in outfits.label_names
    pages = [markup(visit("data", dataset="outfits", label=name)) for name in ("bag", "handbag")]
    assert pages[0] == pages[1] and pages[0].count(">handbag<") == 16 and ">bag<" not in pages[0]


def test_many_curves_get_a_color_scale_in_place_of_a_legend(visit):
    drawn = traces(visit("sweep", learnable(), folds=2, r_range="1,30", r_step=1))
    assert len(drawn) == 6 * 30 + 1 and not any(trace["showlegend"] for trace in drawn)
    assert drawn[-1]["marker"]["colorbar"]["ticktext"][::4] == ["r = 1", "30"]


def test_long_names_keep_the_part_that_tells_them_apart():
    names = [f"northern forest survey of {year} with corrections" for year in (2019, 2024)]
    names += ["a set with a very long name, first", "a set with a very long name, second", "earth"]
    short = told_apart(names, 21)
    assert all(
        part in one for part, one in zip(("2019", "2024", "first", "second"), short, strict=False)
    )
    assert max(map(len, short)) <= 21 and short[-1] == "earth"


def test_a_bad_upload_names_its_fault_and_the_loaded_set_stays(visit):
    test = visit("data", dataset="earth", data_view="upload")
    test.file_uploader[0].upload("mine.csv", b"bag,x,sky,sea\na,1.5,1,0\na,,1,0\nb,2.5,0,1\n").run()
    assert "mine.csv" in test.error[0].value and "Row 3" in test.error[0].value
    assert "--ignore-columns" not in test.error[0].value
    assert test.selectbox("dataset").value == "earth"


def test_an_uploads_roles_can_be_corrected_and_it_stays_private(visit):
    test = visit("data", data_view="upload")
    test.file_uploader[0].upload(
        "mine.csv", b"bag,x,y,sky,sea\na,1.5,3,1,0\na,2,4,1,0\nb,2.5,5,0,1\n"
    ).run()
    assert [one.value for one in test.text] == ["Labels: sky, sea", "Features: x, y"]
    test.multiselect("role-ignore_columns").select("y").run()
    button(test, "Use this data set").click().run()
    assert "2 bags, 1 feature," in test.sidebar.caption[0].value
    assert "2 bags. It is kept for this browser" in test.success[0].value
    test.segmented_control[0].set_value("upload").run()
    assert test.multiselect("role-ignore_columns").value == ["y"]
    assert len(visit("data").selectbox("dataset").options) == len(CATALOG)


def test_rebagging_opens_a_new_set(visit, outfits):
    test = visit("data", outfits.sample(12), data_view="export", generator="sbn")
    button(test, "Re-bag").click().run()
    assert "12 bags, 15 features" in test.sidebar.caption[-1].value
    assert test.sidebar.caption[0].value.endswith("(sbn) (yours)")


def test_a_new_photo_gets_labels_and_neighbors_or_a_reason(visit, outfits):
    test = visit("neighbors", view="photo")
    test.file_uploader[0].upload("new.jpg", outfits.pictures[0], "image/jpeg").run()
    assert markup(test).count("Predicted:") == 2 and "data-pick" in markup(test)
    test.file_uploader[0].upload("new.jpg", b"broken", "image/jpeg").run()
    assert "not a whole JPEG" in test.error[0].value
    assert (
        "cannot be made from a photo" in visit("neighbors", learnable(), view="photo").info[0].value
    )


def test_the_file_that_the_server_was_started_with_opens_first(visit):
    server = Server(start=replace(learnable(), name="lab data"))
    assert "90 bags" in visit("data", server=server).sidebar.caption[0].value


def test_papers_say_so_when_results_cannot_be_saved(visit, downloaded, tmp_path, monkeypatch):
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(workspace, "_process_memory", cache(workspace.Memory))
    (tmp_path / "results").write_text("in the way")
    test = visit("papers", result="figure-1")
    button(test, "Download scene").click().run()
    assert not test.exception and "Results cannot be saved" in test.warning[0].value
    assert test.dataframe[0].value["Verdict"][0] == "Holds"


def test_a_parameter_that_makes_no_sense_is_refused_aloud(visit):
    test = visit("compare", learnable(), algorithms="mimlsvm", **{"mimlsvm.C": "big"})
    assert "mimlsvm.C 'big'" in test.warning[0].value
    test.text_input("mimlsvm.gamma").set_value("-2").run()
    assert "gamma must be a number" in test.error[0].value and "mimlsvm.gamma" not in url(test)


@pytest.mark.parametrize(
    "word",
    ["![x](y)", "<b>", "$x$", "**x**", ":smile:", "www.a.example", "a@b.example", "->", "_x_"],
)
def test_words_that_markdown_would_read_become_code(word):
    assert plain(f"The label {word} is fine.") == f"The label ` {word} ` is fine."


def test_the_first_screen_does_not_wait_for_scikit_learn():
    script = (
        "import sys, pages.server.warmup as w; w.first_screen(); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_a_plus_sign_is_plain_unless_it_would_start_a_list():
    assert (plain("kNN + metric"), plain("+ more")) == ("kNN + metric", "` + ` more")


def test_a_view_that_the_set_cannot_have_is_dropped_with_a_notice(visit):
    test = visit("neighbors", learnable(), left="generator=sbn", right="nonsense")
    assert "left 'generator=sbn', right 'nonsense'" in test.warning[0].value
    assert "Nearest under the learned distance" in markup(test)


def test_a_retitled_drop_down_is_replaced_so_that_its_old_title_is_no_choice(visit):
    def box(label):
        return next(one for one in test.selectbox if one.label == label)

    test = visit("neighbors", dataset="outfits", sample=60, folds=2, right="euclidean")
    before = box("Right: scaling").id
    box("Right: bags").select("grid-3").run()
    assert box("Right: scaling").options[0] == "The one that suits these bags"
    assert box("Right: scaling").id != before


def test_bags_of_hundreds_of_instances_stay_readable(visit):
    random = np.random.default_rng(0)
    data = Dataset(random.normal(size=(12, 600, 4)), np.eye(2, dtype=bool)[np.arange(12) % 2])
    html = markup(visit("neighbors", data, bag=1, folds=2))
    assert (
        html.count('<button class="pair') == 24 and "The 18 that add most and 6 close ones" in html
    )
    assert len(re.findall(r'class="number[^"]*" data-part', html)) <= 48 and len(html) < 200_000


def test_unlabelled_bags_are_shown_as_such_and_left_out_with_a_word(visit):
    data, known = learnable(), np.arange(len(learnable())) > 2
    partly = replace(data, labels=data.labels & known[:, None], labelled=known)
    assert markup(visit("data", partly)).count("<small>unlabelled</small>") == 3
    assert any("left out: 3" in one.value for one in visit("neighbors", partly).caption)


@pytest.mark.parametrize(
    ("page", "choices"),
    [
        *(("neighbors", {view: one}) for view, one in (("bag", 1), ("view", "instances"))),
        *(("metric", {"shows": view}) for view in ("features", "patches")),
        *((page, {}) for page in ("sweep", "compare", "predict")),
    ],
    ids=str,
)
@pytest.mark.slow
def test_pages_work_on_summaries_and_on_tiny_values(visit, outfits, page, choices):
    test = visit(page, outfits.subset(range(60)), folds=2, summarize=2, dimensions=5, **choices)
    assert not test.error and not warnings_in(test) and not unexplained(test)
    assert test.selectbox("summarize").value == 2
    assert page not in ("sweep", "compare") or "--summarize 2 --dimensions 5" in test.code[0].value
    data = learnable(40)
    tiny = visit(
        page, Dataset([bag * 1e-200 for bag in data.bags], data.labels), folds=2, **choices
    )
    assert not tiny.error and "nan" not in markup(tiny)


def test_compare_offers_stronger_algorithms_and_keeps_its_scope_for_a_new_set(visit):
    test = visit("compare", learnable(), algorithms="miml-knn", folds=2)
    button(test, "Others of the 14").click().run()
    assert test.dataframe[0].value["Algorithm"].tolist()[1:3] == ["Set kernel", "Pooled forest"]
    go(test, algorithms="miml-knn", scope="sets", sets="outfits")
    assert not test.sidebar.expander
    assert url(pick(test, "Data set", "outfits"))["scope"] == "sets"


def stopped(monkeypatch, word):
    hold = Hold(Estimate(0.0), was_stopped=True)
    monkeypatch.setattr(work, "hold_on", lambda request: hold if word in request.title else None)


def test_metric_shows_the_learner_that_was_not_stopped(visit, monkeypatch):
    stopped(monkeypatch, "NCA")
    test = visit("metric", learnable(40))
    assert "Stopped: NCA metric" in said(test) and "Does it help?" not in said(test)
    assert "the paper's method" in said(test) and len(test.get(CHART)) == 1


def test_many_stopped_jobs_are_counted_and_not_all_named(visit, monkeypatch):
    stopped(monkeypatch, "")
    assert re.search(
        r"Stopped: [^,]+,[^,]+,[^,]+ and 2 more\.", said(visit("compare", learnable()))
    )


def test_the_audit_offers_folds_only_where_it_uses_them(visit):
    test = visit("data", learnable(40), data_view="audit")
    assert "Folds" not in [one.label for one in test.sidebar.selectbox]
    assert "Folds" in [one.label for one in pick(test, "Algorithm", "ML-kNN").sidebar.selectbox]
