# Every target sets up what it needs. QGIS=debian or QGIS=conda picks the QGIS; see scripts/with-qgis.
RUN := scripts/with-qgis
IN_QGIS := $(wildcard tests/algorithms tests/gui)

.PHONY: demo test lint package docs tour benchmark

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

# Needs xvfb-run. The screenshots go to demo/tour.
tour: demo package
	rm -rf demo/tour && mkdir -p demo/tour
	COVERMAP_ROOT="$(CURDIR)" QT_QPA_PLATFORM=xcb $(RUN) xvfb-run -a -s "-screen 0 1600x1000x24" \
		qgis --nologo --noversioncheck --profiles-path demo/tour/profile --code scripts/desktop_tour.py

benchmark:
	$(RUN) benchmarks/install-peers
	$(RUN) python benchmarks/run.py $(ARGS)
