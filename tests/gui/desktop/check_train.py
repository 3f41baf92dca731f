"""The Train tab."""

import pytest
from desktop_support import (
    COVERS,
    add_image,
    at,
    colour_on_screen,
    open_panel,
    shot,
    striped_image,
    train_stripes,
    values,
)
from qgis.core import QgsCoordinateReferenceSystem, QgsEditFormConfig, QgsProject, QgsRasterRange, QgsVectorLayer

from support import box, legend_of, read, stripes, write_layer, write_raster


def test_the_region_and_the_spectrum_show_before_any_click(user, tmp_path):
    striped_image(user, tmp_path)
    page = open_panel(user).train
    user.enter("forest")
    user.move_to(*at(user, 15, 19))
    outline = page.tool.outline.asGeometry()
    assert outline.area() > 1000 and outline.boundingBox().xMaximum() <= 500_200  # it stops at the stripe's edge
    assert page.plot.pixel.tolist() == stripes()[0][:, 15, 19].tolist()
    assert values(page.training_layer()) == []
    user.click(*at(user, 15, 19))
    assert next(page.training_layer().getFeatures()).geometry().isGeosEqual(outline)
    assert page.state.amounts[0].pixels == round(outline.area() / 100)
    assert page.editor.table.item(0, 2).text() == "1 of 5"
    user.move_to(page.plot)
    assert page.plot.pixel is None and page.tool.outline.asGeometry().isEmpty()


@pytest.mark.parametrize(("crs", "rotation"), [("EPSG:32633", 0), ("EPSG:32635", 25)])
def test_the_preview_lies_on_the_image_in_any_crs(user, tmp_path, crs, rotation):
    page = train_stripes(user, tmp_path)
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem(crs))
    user.canvas.setRotation(rotation)
    user.canvas.zoomToFullExtent()
    user.canvas.zoomByFactor(1.3)
    page.opacity.setValue(100)
    user.move_to(page.plot)
    forest, water, urban = (entry.colour for entry in page.editor.classes)
    found = [colour_on_screen(user, 25, column) for column in (0, 19, 20, 39, 40, 59)]
    assert found == [forest, forest, water, water, urban, urban]
    user.click_tab("Label")
    assert colour_on_screen(user, 25, 19) != forest


def test_a_slip_is_flagged_and_can_be_undone_in_every_way(user, tmp_path):
    page = train_stripes(user, tmp_path)
    layer = page.training_layer()
    assert not page.notice.is_warning
    user.click(*at(user, 23, 10))  # forest, with the key of urban
    assert page.notice.is_warning and "'urban' area looks like 'forest'" in page.notice.text()
    shot(user, "look-alike")
    user.press("ctrl+z")
    assert sorted(values(layer)) == sorted(COVERS) and not page.notice.is_warning
    user.click(*at(user, 23, 10))
    user.click(page.undo_button)
    assert sorted(values(layer)) == sorted(COVERS)
    user.click(*at(user, 23, 10))
    user.press("1")
    user.click(*at(user, 23, 10))  # the same region again takes the new class
    assert sorted(values(layer)) == ["forest", "forest", "urban", "water"]
    user.click(*at(user, 23, 10), button=3)
    assert [amount.areas for amount in page.state.amounts] == [1, 1, 1]


def test_drawing_takes_the_class_and_leaves_the_layer_as_it_was(user, tmp_path):
    page = train_stripes(user, tmp_path)
    layer = page.training_layer()
    user.click(page.draw_button)
    user.press("2")
    for corner in ((20, 22), (20, 36), (28, 36), (28, 22)):
        user.click(*at(user, *corner))
    user.click(*at(user, 25, 25), button=3)
    assert [amount.areas for amount in page.state.amounts] == [1, 2, 1]
    user.click(page.click_button)
    assert layer.editFormConfig().suppress() == QgsEditFormConfig.FeatureFormSuppress.SuppressDefault
    assert not layer.defaultValueDefinition(layer.fields().indexOf("class")).isValid()


def test_names_and_colours_reach_the_file_and_the_map(user, tmp_path):
    page = train_stripes(user, tmp_path)
    user.click(page.save_button)
    page.editor.rename("<b>town</b>")
    page.editor.add_anderson()
    classes = page.editor.classes
    assert [entry.name for entry in classes[:4]] == ["forest", "water", "<b>town</b>", "Urban or Built-up Land"]
    assert len(classes) == 11  # 'Water' is there already
    user.click(page.editor.name_box)
    user.enter("water")
    assert page.notice.is_warning and "already" in page.notice.text()
    shot(user, "anderson")
    user.click(page.map_button)
    path = tmp_path / "stripes_map.tif"
    assert [legend_of(path)[code] for code in read(path)[15, 10::20]] == ["forest", "water", "<b>town</b>"]
    shown = {entry.label: entry.color.name() for entry in user.dock.label.map_box.layer.renderer().classes()}
    assert shown == {entry.name: entry.colour for entry in classes[:3]}

    QgsProject.instance().removeMapLayer(page.training_layer())
    assert page.editor.classes == []
    page.layer_box.choose(user.iface.addVectorLayer(str(tmp_path / "stripes_training.gpkg"), "again", "ogr"))
    assert page.editor.classes == classes


def test_a_layer_of_codes_in_another_crs_is_adopted_and_not_saved_unasked(user, tmp_path):
    striped_image(user, tmp_path)
    crs = "+proj=utm +zone=33 +ellps=GRS80 +towgs84=0,0,0"
    path = write_layer(
        tmp_path / "training.shp", [(box(2, 2, 5, 5), 7, 10), (box(2, 22, 5, 5), 8, 20)], {"id": int, "class": int}, crs
    )
    layer = user.iface.addVectorLayer(path, "training", "ogr")
    page = open_panel(user).train
    assert page.training_layer() is layer and page.field_box.currentText() == "class"
    assert [amount.pixels for amount in page.state.amounts] == [25, 25]
    user.click(page.editor.name_box)
    user.enter("urban")
    user.click(*at(user, 15, 50))
    assert sorted(values(layer)) == [10, 20, 21]
    user.click(page.map_button)
    assert legend_of(tmp_path / "stripes_map.tif") == {10: "10", 20: "20", 21: "urban"}
    assert values(QgsVectorLayer(path)) == [10, 20]


def test_the_counts_follow_the_layers_nodata_and_a_field_of_ids_is_refused(user, tmp_path):
    page = train_stripes(user, tmp_path)
    image = page.image_box.layer
    image.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 700)])  # the forest
    image.emitStyleChanged()  # as the properties dialog does
    user.settle()
    assert [amount.pixels for amount in page.state.amounts] == [0, 100, 100]
    parcels = write_layer(tmp_path / "parcels.gpkg", [(box(1, 1, 2, 2), each) for each in range(3000)], {"id": int})
    page.layer_box.choose(user.iface.addVectorLayer(parcels, "parcels", "ogr"))
    user.settle()
    assert page.notice.is_warning and "Choose the field" in page.notice.text()


def test_where_next_goes_to_one_place_after_another(user, tmp_path):
    page = train_stripes(user, tmp_path)
    places = set()
    for _ in range(3):
        user.click(page.next_button)
        assert page.suggestions.ring.isVisible(), page.notice.text()
        assert page.image_box.layer.extent().contains(user.canvas.center())
        places.add(user.canvas.center().toString(0))
    assert len(places) == 3
    shot(user, "where-next")


def test_clicks_that_can_add_nothing_say_why(user, tmp_path):
    page = open_panel(user).train
    shot(user, "no-image")
    user.enter("forest")
    assert "Add an image" in page.notice.text()
    image = stripes()[0]
    image[:, :, :20] = 9
    add_image(user, write_raster(tmp_path / "gaps.tif", image, nodata=9))
    user.click(page.click_button)
    user.click(*at(user, 15, 30))
    assert "Add a class first" in page.notice.text()
    user.click(page.editor.name_box)
    user.press("Return")
    user.click(*at(user, 15, 10))
    assert "no data there" in page.notice.text() and values(page.training_layer()) == []
    user.click(page.infrared_button)
    assert "near infrared" in page.notice.text()
