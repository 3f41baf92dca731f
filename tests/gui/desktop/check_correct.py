"""The Correct tab."""

import numpy as np
from desktop_support import add_image, at, colour_on_screen, open_panel, shot, striped_image, values
from desktop_user import wait

from covermap import api
from support import legend_of, read, stripes, write_map


def test_a_click_corrects_a_region_in_a_new_map(user, tmp_path):
    striped_image(user, tmp_path)
    truth = stripes()[1]
    wrong = np.where(truth == 3, 1, truth)
    write_map(tmp_path / "map.tif", wrong, {1: "forest", 2: "water", 3: "urban"})
    add_image(user, tmp_path / "map.tif")
    page = open_panel(user).correct
    user.click_tab("Correct")
    user.click(page.click_button)
    user.move_to(*at(user, 15, 50))
    user.press("3")
    user.click(*at(user, 15, 50))
    user.move_to(page.notice)
    wait(lambda: colour_on_screen(user, 15, 50) == page.editor.current.colour, "the correction to show")
    shot(user, "correcting")
    user.click(page.apply_button)
    corrected = read(tmp_path / "map_corrected.tif")
    assert (corrected[1:-1, :-1] == truth[1:-1, :-1]).all()
    assert (read(tmp_path / "map.tif") == wrong).all()
    assert user.dock.label.map_box.layer.name() == "map_corrected"


def test_a_click_names_a_whole_cluster(user, tmp_path):
    image = striped_image(user, tmp_path)
    api.kmeans(image.source(), clusters=3, output=str(tmp_path / "clusters.tif"))
    add_image(user, tmp_path / "clusters.tif")
    page = open_panel(user).correct
    user.click_tab("Correct")
    user.click(page.editor.name_box)
    user.enter("forest")
    user.enter("water")
    user.click(*at(user, 5, 5))
    user.click(*at(user, 5, 25))
    user.press("1")
    user.click(*at(user, 20, 15))  # the first cluster again
    assert sorted(values(page.layer_box.layer)) == ["forest", "water"]
    assert [colour_on_screen(user, 27, column) for column in (2, 37)] == [entry.colour for entry in page.editor.classes]
    shot(user, "naming-clusters")
    user.click(page.apply_button)
    path = tmp_path / "clusters_named.tif"
    assert [legend_of(path).get(code) for code in read(path)[15, 10::20]] == ["forest", "water", None]
