// Every screen. Those with a menu entry appear in the menu, in this order.

import { checks } from "./screens/checks.js";
import { overview } from "./screens/overview.js";
import { writer } from "./screens/writer.js";

export const screens = [
  overview,
  checks,
  writer,
];
