# Every target sets up what it needs. QGIS=debian or QGIS=conda picks the QGIS; see scripts/with-qgis.
RUN := scripts/with-qgis

.PHONY: demo test lint package docs benchmark

demo:
	$(RUN) python scripts/demo.py $(if $(IMAGE),--image "$(IMAGE)") $(if $(TRAINING),--training "$(TRAINING)") \
		$(if $(FIELD),--field "$(FIELD)") $(if $(NAMES),--names "$(NAMES)")

test:
	$(RUN) python -m pytest $(ARGS)

lint:
	$(RUN) scripts/lint

package:
	python3 scripts/package.py

docs:
	$(RUN) python scripts/reference.py

benchmark:
	$(RUN) benchmarks/install-peers
	$(RUN) python benchmarks/run.py $(ARGS)
