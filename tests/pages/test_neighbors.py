"""What the Neighbors page says and where its clicks lead, against the library."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from miml_core import (
    CitationKNN,
    Dataset,
    MIMLkNN,
    MIMLMetricLearner,
    SetKernelRidge,
    bag_distances,
    compare,
    compare_neighbors,
    confusions,
    explain_prediction,
    nearest_instances,
    rebag,
    scale_bags,
    smallest_change,
    what_neighbors_share,
)
from miml_core._runtime.wording import fixed, p_value, percent
from miml_core.catalog import addresses
from miml_core.datasets import encode_picture, open_picture
from miml_core.evaluation import Experiment, make_entry
from miml_core.explain import DistanceSpec, SideBySide, analyze_instances, hubs
from miml_core.neighbors import references, search, sharing
from tests.brute_force import learnable
from tests.pages.fitting import fitted
from tests.pages.reading import (
    as_shown,
    button,
    control,
    downloaded_by,
    follow,
    found,
    go,
    headings,
    ids_in,
    markup,
    noted,
    open_address,
    part,
    pick,
    texts,
    unexplained,
    url,
)

DATA = learnable(40)
SMALL = {"folds": 2, "r": 4, "c": 6}


def answer_rows(test):
    """By label: its count, the terms of its score, the score and the verdict."""
    rows = {}
    for row in found(test, ".answer tr")[2:]:
        count, score = (cell.get_text() for cell in row.select(".figure"))
        terms = [cell.get_text() for cell in row.select(".weight")]
        rows[row.th.get_text()] = count, terms, score, row.contents[-1].get_text()
    return rows


def neighbors_shown(test, side):
    column = found(test, ".side")[["Euclidean", "Learned"].index(side)]
    return ids_in(str(column))


@pytest.mark.parametrize("name", ["outfits", "msrc", "reuters"])
def test_a_bags_neighbors_and_answer(visit, named_set, name):
    data = named_set(name).sample(60)
    bag = Experiment(data, folds=2).splits[1].test[5]
    test = visit("neighbors", data, fold=2, bag=data.bag_ids[bag], **SMALL)
    for algorithm, kind, side in (
        ("miml-knn", MIMLkNN, "Learned"),
        ("citation-knn", CitationKNN, "Euclidean"),
    ):
        model, bags, split = fitted(data, kind(r=4, c=6), side == "Learned", folds=2, fold=1)
        why = explain_prediction(model, bags[bag])
        shown = answer_rows(go(test, algorithm=algorithm, side=side))
        assert len(shown) == min(10, data.n_labels)
        for label, (count, terms, score, verdict) in shown.items():
            place = data.shown_labels.index(label)
            assert int(count) == why.counts[place]
            assert [float(score)] == as_shown([why.scores[place]], 2)
            assert (verdict[2:] in ("found", "false")) == why.predicted[place]
            assert bool(terms) == (kind is MIMLkNN)
            assert not terms or sum(map(float, terms)) == pytest.approx(float(score))
        expected = [data.bag_ids[other] for other in split.train[why.neighbors["bag"]]]
        assert neighbors_shown(test, side) == expected
        distance = float(texts(test, "pre")[0].split("= ")[1])
        assert distance == pytest.approx(why.neighbors["distance"][0], rel=1e-3)


def test_the_gallery_has_compares_figures_the_most_harmed_and_clicks_that_keep_the_side(
    visit, photos
):
    test = visit("neighbors", photos, order="harmed", folds=3, r=4, c=6)
    rows = compare(photos, ["miml-knn", "miml-knn+metric"], folds=3, r=4, c=6)
    precisions = rows.groupby("algorithm")["average_precision"].mean()
    assert " against ".join(map(fixed, precisions[::-1])) in noted(test)
    verdict = compare_neighbors(photos, folds=3, r=4, c=6).attrs["test"]
    assert verdict["difference"] == pytest.approx(np.diff(precisions).item())
    assert verdict["verdict"].lower() in noted(test)
    assert p_value(verdict["p"]).removeprefix("< ") in noted(test)

    mistakes = []
    for learned in (False, True):
        model, bags, split = fitted(photos, MIMLkNN(r=4, c=6), learned, folds=3)
        wrong = model.predict([bags[bag] for bag in split.test]) != photos.labels[split.test]
        mistakes.append(wrong.sum(axis=1))
    worst = np.sort(mistakes[1] - mistakes[0])[::-1][:5]
    counts = [re.findall(r"\d+", text) for text in texts(test, ".verdict > small:last-child")]
    shown = np.array(counts, int).sum(axis=1).reshape(-1, 2)
    assert (shown[:, 1] - shown[:, 0]).tolist() == worst[: len(shown)].tolist() and worst.max() > 0

    query = texts(test, ".case .id")[0].removeprefix("#")
    cards = {
        side: found(test, f".case [data-side={side}] [data-pick]")[1]
        for side in ("Euclidean", "Learned")
    }
    sides = SideBySide(Experiment(photos, folds=3), 0)
    for side, card in cards.items():
        follow(test, card)
        assert headings(test)[0] == f"Test bag {query}" and control(test, "Distance").value == side
        reference = photos.find(card.select_one(".id").get_text().removeprefix("#"))
        matching = sides.sides[side].matching((photos.find(query), reference))
        assert texts(test, "pre") == [matching.arithmetic()]


def test_what_neighbors_share_leads_to_grouped_folds_and_a_detail_filters(visit, photos):
    test = visit("neighbors", photos, detail="palette: red", bag="nobody", **SMALL)
    assert "nobody" in test.warning[0].value and "bag" not in url(test)
    rows = what_neighbors_share(photos, folds=2, r=4)
    assert rows.attrs["answer"].replace("\n", " ") in noted(test) and not unexplained(test)
    [palette] = (row for row in found(test, ".ranking tr") if "palette" in row.th.text)
    expected = rows[rows["name"] == "palette"].sort_values("side")[["shared", "chance"]]
    assert re.findall(r"\d+%", palette.text) == list(map(percent, expected.to_numpy().flat))
    queries = [photos.find(text) for text in texts(test, ".case > .card .id")]
    assert set(photos.details["palette"][queries]) == {"red"}
    assert "palette: red" in texts(follow(test, found(test, ".case .card")[0]), ".query")[0]
    button(test, "Back").click().run()
    assert url(button(test, "Group the folds by it").click().run())["split"] == "by:palette"


def test_a_confusion_opens_its_bags_and_one_is_corrected(visit, photos):
    test = visit("neighbors", photos, view="mistakes", folds=2)
    for side, algorithm in (("Euclidean", "miml-knn"), ("Learned", "miml-knn+metric")):
        rows = confusions(photos, algorithm, folds=2)
        picked = [(json.loads(one["data-pick"]), one) for one in found(test, ".ranking button")]
        buttons = {(to["missed"], to["instead"]): one for to, one in picked if to["under"] == side}
        counts = {pair: int(one.text) for pair, one in buttons.items() if one.text != "0"}
        assert counts == {(missed, false): count for missed, false, count in rows.values}
    missed, predicted, count = rows[(rows["missed"] != "") & (rows["predicted"] != "")].values[0]
    follow(test, buttons[missed, predicted])
    bags = [photos.find(text) for text in texts(test, ".case > :first-child .id")]
    assert len(bags) == min(5, count) and not unexplained(test)
    assert all({missed, predicted} & {*photos.labels_of(bag)} == {missed} for bag in bags)
    assert len(found(test, "[data-side=Learned] .veil.lit")) == 2 * len(bags)

    follow(test, found(test, ".case button.live")[0])
    assert headings(test)[0] == f"Test bag {photos.bag_ids[bags[0]]}"
    control(test, "Its labels").set_value([predicted]).run()
    open_address(test, "data?data_view=audit")
    assert button(test, "Keep as a new set (1 changed)")


@pytest.mark.parametrize("distance", ["cosine", "maxsim"])
def test_a_bag_opens_under_the_distances_by_angle(visit, distance):
    bag = Experiment(DATA, folds=2).splits[0].test[3]
    choices = {"distance": distance, "right": "euclidean", "off": f"{DATA.bag_ids[bag]}:1"}
    test = visit("neighbors", DATA, bag=DATA.bag_ids[bag], **choices, **SMALL)
    bags, card = scale_bags(DATA.bags, "standard"), found(test, ".side .card")[0]
    other = bags[DATA.find(card.select_one(".id").get_text())]
    [[expected]] = bag_distances([bags[bag][1:]], [other], distance)
    assert f"= {expected:.4g};" in texts(test, "pre")[0]
    assert bool(found(test, ".pair")) == (distance == "maxsim")
    lit = {
        int(n): int(one.text) - 1 for one in card.select(".spot") for n in one["data-part"].split()
    }
    assert lit == dict(enumerate(cdist(bags[bag], other, "cosine").argmin(axis=1)))


def test_another_query_r_or_c_learns_and_measures_nothing(visit, monkeypatch):
    test = visit("neighbors", DATA, folds=2, **{"miml-knn.r": 3, "miml-knn.c": 2})
    assert (test.slider("r").value, test.slider("c").value) == (3, 2)
    before = part(test, "cases")
    monkeypatch.setattr(MIMLMetricLearner, "_stages", None)
    for module in (references, search, sharing):
        monkeypatch.setattr(module, "bag_distances", None)
    test.slider("r").set_value(15)
    test.slider("c").set_value(19)
    assert part(button(test, "Next").click().run(), "cases") != before
    control(test, "Open a bag").set_value(" #17").run()
    assert not test.exception and "15 references" in markup(test)
    assert headings(test)[0].endswith("bag 17")


def flippable(model, bags, split):
    """Give a test bag, and the instances without which its first label flips."""
    changes = ((bag, smallest_change(model, bags[bag], 0)) for bag in split.test)
    return next((bag, removed) for bag, removed in changes if removed)


def test_switching_off_shows_the_new_beside_the_old(visit):
    model, bags, split = fitted(DATA, MIMLkNN(r=4, c=6), False, folds=2)
    bag, removed = flippable(model, bags, split)
    name, label = DATA.bag_ids[bag], DATA.label_names[0]
    test = visit("neighbors", DATA, bag=name, side="Euclidean", flip=label, **SMALL)
    button(test, "Try it").click().run()
    assert url(test)["off"] == f"{name}:{','.join(str(instance + 1) for instance in removed)}"
    before = explain_prediction(model, bags[bag])
    now = explain_prediction(model, np.delete(bags[bag], removed, axis=0))
    expected = dict.fromkeys([*now.neighbors["bag"], *before.neighbors["bag"]])
    assert neighbors_shown(test, "Euclidean") == [DATA.bag_ids[split.train[i]] for i in expected]
    counts, _, scores, _ = answer_rows(test)[label]
    assert list(map(float, counts.split(" was "))) == [now.counts[0], before.counts[0]]
    assert list(map(float, scores.split(" was "))) == as_shown([now.scores[0], before.scores[0]], 2)
    assert "was" in texts(test, ".before small") and not unexplained(test)
    assert f"= {now.neighbors['distance'][0]:.4g};" in texts(test, "pre")[0]

    assert not found(go(test, bag=DATA.bag_ids[split.train[0]]), ".before")
    button(go(test, bag=name), "Switch all on").click().run()
    assert "off" not in url(test) and not found(test, ".before")
    assert "off" not in url(go(test, off=f"{name}:0,x")) and not test.error


def test_what_if_for_any_model(visit):
    model, bags, split = fitted(DATA, SetKernelRidge(), False, folds=2)
    bag, removed = flippable(model, bags, split)
    choices = {"view": "instances", "scored": DATA.bag_ids[bag], "flip": DATA.label_names[0]}
    test = button(visit("neighbors", DATA, folds=2, **choices), "Try it").click().run()
    assert url(test)["off"].endswith(":" + ",".join(str(instance + 1) for instance in removed))
    [now] = model.predict([np.delete(bags[bag], removed, axis=0)])
    assert f"it predicts {'; '.join(np.compress(now, DATA.label_names)) or 'no label'}," in noted(
        test
    )


def test_a_match_opens_on_what_makes_it_near(visit, outfits):
    test = visit("neighbors", dataset="outfits", bag=8)
    apart, near = found(test, ".reason")
    assert "lit" in near["class"] and "lit" not in apart["class"] and apart["data-lights"] == "0"
    first, second = map(int, re.findall(r"\d+", texts(test, ".pair.lit")[0])[:2])
    query, other = map(outfits.find, ("8", control(test, "Neighbor").value))
    known = outfits.instance_labels
    assert known[query][first - 1].any() and known[other][second - 1].any()  # No empty cell.
    shares = [int(text[:-1]) for text in texts(test, ".closeup.lit .share")]
    assert sum(shares) == 100 and len(found(test, ".link")) == len(found(test, ".pair"))


def test_each_part_lights_its_partner_in_every_neighbor_and_is_found_elsewhere(visit):
    bag = Experiment(DATA, folds=2).splits[0].test[3]
    test = visit("neighbors", DATA, bag=DATA.bag_ids[bag], **SMALL)
    for side, is_learned in zip(found(test, ".side"), (False, True), strict=True):
        model, bags, _ = fitted(DATA, MIMLkNN(r=4, c=6), is_learned, folds=2)
        bags = model[0].transform(bags) if is_learned else bags
        for card in side.select(".card"):
            other = DATA.find(card.select_one(".id").get_text())
            spots = card.select(".spot")
            lit = {int(n): int(spot.text) - 1 for spot in spots for n in spot["data-part"].split()}
            assert lit == dict(enumerate(cdist(bags[bag], bags[other]).argmin(axis=1)))
    assert not found(test, ".elsewhere")

    follow(test, found(test, ".part .card")[1])
    for row, side in zip(found(test, ".elsewhere .row"), ("euclidean", "learned"), strict=True):
        expected = nearest_instances(DATA, DATA.bag_ids[bag], 1, side=side, folds=2)
        assert ids_in(str(row)) == expected["bag"].tolist()
    assert "off" not in url(test) and not unexplained(test)
    follow(test, row.select_one(".card"))
    assert headings(test)[0].endswith(f"bag {expected['bag'][0]}")
    assert texts(test, ".part .lit > b") == [str(expected["instance"][0] + 1)]
    assert "instance" not in url(go(test, instance=99)) and not test.error


def test_one_click_sets_pretrained_regions_beside_a_sets_own_and_a_pair_has_maps(
    visit, photos, monkeypatch
):
    sizes = (open_picture(picture).resize((96, 96)) for picture in photos.pictures[:16])
    data = replace(photos.subset(range(16)), pictures=list(map(encode_picture, sizes)))
    test = button(visit("neighbors", data, **SMALL), "Hand-made against").click().run()
    rows = compare_neighbors(data, right="generator=dinov2-regions", **SMALL)
    assert f"{percent(rows['shared'].mean())} of their references" in noted(test)
    follow(test, found(test, ".case [data-pick]")[-1])
    regions = rebag(data, "dinov2-regions").sizes[data.find(url(test)["bag"])]
    assert [len(stage.select(".part")) for stage in found(test, ".stage")] == [4, regions]
    assert len(found(test, ".map")) == regions and len(found(test, ".map.lit")) == 1

    monkeypatch.setattr("miml_core.media.pretrained.Pretrained.local_folder", lambda _: None)
    assert found(test.run(), ".match") and not found(test, ".map")
    assert "88 MB" in noted(visit("neighbors", data, **SMALL))
    test = visit("neighbors", data, left="generator=dinov2", **SMALL)
    assert (
        "88 MB" in test.info[0].value and button(test, "Download it") and not found(test, ".case")
    )


def test_bags_of_hundreds_of_instances_stay_readable(visit):
    random = np.random.default_rng(0)
    data = Dataset(random.normal(size=(8, 300, 4)), np.eye(2, dtype=bool)[np.arange(8) % 2])
    test = visit("neighbors", data, bag=1, folds=2, right="euclidean")
    assert len(found(test, "button.pair")) in (23, 24) and len(found(test, ".match .number")) <= 48
    assert len(markup(test)) < 200_000


def test_a_new_photo_gets_labels_and_neighbors_on_each_side_or_a_reason(visit, photos):
    test = visit("neighbors", photos, view="photo", r=6, folds=2)
    test.file_uploader[0].upload("new.jpg", photos.pictures[3], "image/jpeg").run()
    sides = [json.loads(card["data-pick"])["side"] for card in found(test, ".case [data-pick]")]
    assert markup(test).count("Predicted:") == 2 and sides == ["Euclidean"] * 6 + ["Learned"] * 6
    test.file_uploader[0].upload("new.jpg", b"broken", "image/jpeg").run()
    assert "JPEG" in test.error[0].value


def test_what_a_set_without_pictures_cannot_have_is_refused(visit):
    test = visit("neighbors", learnable(8), view="photo", left="generator=sbn", right="nonsense")
    assert "generator=sbn" in noted(test) and "nonsense" in noted(test)
    assert not {"left", "right"} & set(url(test)) and test.info and not test.file_uploader[1:]


def test_the_atlas_steps_through_a_search_and_gives_the_selection(visit):
    words = [f"Sales rose in {1987 if bag in (3, 5) else 1986}" for bag in range(40)]
    ids, sites = [str(1980 + bag) for bag in range(40)], ["north", "south"] * 20
    data = replace(DATA, texts=words, bag_ids=ids, details={"site": sites})
    test = visit("neighbors", data, view="map", search="1987", right="euclidean")
    assert texts(pick(test, "Color by", "Color by site"), ".legend .chip") == sites[:2]
    rows = downloaded_by(test, "The selected bags")[1].decode("utf-8-sig").splitlines()
    assert rows[1:] == [f"{ids[bag]},{'; '.join(data.labels_of(bag))},south" for bag in (3, 5, 7)]
    top = hubs(SideBySide(Experiment(data), 0, specs=[DistanceSpec()]), "Euclidean")[0].iloc[0]
    assert ids_in(part(test, "hubs"))[0] == ids[top["bag"]]
    assert texts(pick(test, "Color by", "Color by error"), ".legend .chip")[0] == "no mistake"
    for bag in (3, 5):
        assert url(follow(test, found(test, ".legend > button")[0]))["selected"] == ids[bag]


def test_instances(visit, photos):
    experiment = Experiment(photos, folds=2)
    analysis = analyze_instances(experiment, make_entry(experiment, "mimlrbf"))
    test = visit("neighbors", photos, folds=2, bag=8, scorer="mimlrbf", right="euclidean")
    button(test, "Which instance earned").click().run()
    scores = sorted(analysis.by_bag[7][:, analysis.telling_labels(7, 1)[0]])
    shown = [text.get_text() for text in found(test, ".scored svg")[0].select("text")]
    assert shown == [fixed(score, 2, signed=True) for score in scores]
    top = analysis.top(photos.label_names.index("coat"), 24)
    ids = ids_in(part(pick(test, "Label", "coat"), "top-instances"))
    assert ids == [photos.bag_ids[bag] for bag, _, _ in top]
    assert all(percent(share) in noted(test) for share in analysis.against_chance())


def test_a_side_with_other_bags(visit, photos):
    data = photos.subset(range(20))
    test = visit("neighbors", data, right="euclidean", **SMALL)
    before = control(test, "Right: scaling").id
    control(test, "Right: bags").select("grid-3").run()
    # A drop-down knows its options by their titles, so one that is retitled must be replaced.
    assert control(test, "Right: scaling").id != before
    rows = compare_neighbors(data, right="generator=grid-3", **SMALL)
    assert f"{percent(rows['shared'].mean())} of their references" in noted(test)
    query, *shown = ids_in(part(test, "cases"))[:7]
    expected = rows.set_index("bag").loc[query]
    assert shown == expected["left"][:3] + expected["right"][:3]
    follow(test, found(test, ".case [data-pick]")[0])
    assert max(int(text.split()[0]) for text in texts(test, ".pair")) == 9


def test_reuters_without_its_articles_offers_them(visit, downloaded, tmp_path, monkeypatch):
    downloaded("reuters")
    for file in (addresses.REUTERS_BAGS, addresses.TEN_FOLDS):
        (tmp_path / file.name).write_bytes(file.path.read_bytes())
    monkeypatch.setenv("MIML_DATA_DIR", str(tmp_path))
    test = visit("neighbors", dataset="reuters", sample=60, right="euclidean", **SMALL)
    before = texts(test, ".ranking")
    assert "without the articles" in noted(test) and before and found(test, ".case .plot")
    button(test, "Get the articles").click().run()
    assert found(test, ".case .words") and texts(test, ".ranking") == before
