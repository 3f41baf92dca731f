"""The mathematics: arrays in, arrays or frozen values out. It needs NumPy, and SciPy for a few methods.

What every topic shares:

- `legend`, `colours`, `labels`, `matching`: classes, their colours, making them from labels, and matching them.
- `bands`, `band_identity`, `band_matching`: an image's bands, what each is, and pairing those of two images.
- `moments`, `covariance`, `signatures`: class statistics.
- `quality`: masks and quality bands.
- `tables`, `documents`: users' tables, and versioned JSON files.
- `errors`, `limits`, `dependencies`, `credentials`: refusing input, and what messages may say.
- `monitor`, `cancellation`: the log, progress and stopping.

Each topic is a subpackage. Its `options` module holds its choices and limits, and is quick to import.

- `validity`, `dates`, `features`: valid pixels, several dates, and derived bands.
- `training`, `classify`, `expressions`, `cluster`, `objects`: from training data or none to classes.
- `refine`, `assess`: changing and assessing a map.
- `numeric`: array routines.
"""
