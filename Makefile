# Every target sets up what it needs. QGIS=debian or QGIS=conda picks the QGIS; see scripts/with-qgis.
RUN := scripts/with-qgis
IN_QGIS := $(wildcard tests/algorithms tests/gui)

.PHONY: demo test lint package docs tour pictures benchmark

demo:
	@$(RUN) python scripts/demo.py $(if $(IMAGE),--image "$(IMAGE)") $(if $(TRAINING),--training "$(TRAINING)") \
		$(if $(FIELD),--field "$(FIELD)") $(if $(NAMES),--names "$(NAMES)")

test:
ifdef ARGS
	DESKTOP=1 $(RUN) python -m pytest $(ARGS)
else
	$(RUN) python -m pytest --without-qgis $(addprefix --ignore=,$(IN_QGIS))
	DESKTOP=1 $(RUN) python -m pytest $(IN_QGIS)
endif

lint:
	$(RUN) scripts/lint

package:
	python3 scripts/package.py

docs:
	$(RUN) python scripts/reference.py

# The screenshots go to demo/tour.
tour: demo package
	rm -rf demo/tour && mkdir -p demo/tour
	DESKTOP=1 WITHOUT_COVERMAP=1 $(RUN) python scripts/desktop.py scripts/desktop_tour.py

# The pictures of the panel in docs/images. It needs ../shared/data.
pictures:
	DESKTOP=1 $(RUN) python scripts/desktop.py scripts/panel_pictures.py

benchmark:
	$(RUN) benchmarks/install-peers
	DESKTOP=1 $(RUN) python benchmarks/run.py $(ARGS)
