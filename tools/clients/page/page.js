// The report, driven in a browser. The tests share one process, so that the browser starts once.

import "./tests/history.js";
import "./tests/work.js";
import "./tests/text.js";
import "./tests/addresses.js";
import "./tests/overview.js";
import "./tests/phone.js";
import "./tests/paper.js";
import "./tests/live.js";
