"""Characters that must not reach a terminal or a prompt as they are."""

import re

# Control characters other than tab and newline, marks that reorder text, halves of surrogate pairs,
# and the invisible tag characters. deploy/plugin/text.js has the same set.
HIDDEN = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
