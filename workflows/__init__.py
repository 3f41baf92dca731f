"""A function for each algorithm, from files to files, with all its validation and orchestration. None needs QGIS.

- `definitions`: what each algorithm is called, takes and gives.
- `running`: checking the parameters, and running a workflow. Every front end goes through `running.job.run`.
- `prepare`, `train`, `classify`, `cluster`, `objects`, `refine`, `assess`: the workflows, by toolbox group.
- `interactive`: the work behind the panel.
"""
