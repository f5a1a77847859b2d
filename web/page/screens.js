// Every screen. Those with a menu entry appear in the menu, in this order.

import { checks } from "./screens/checks.js";
import { object } from "./screens/object.js";
import { objects } from "./screens/objects.js";
import { overview } from "./screens/overview.js";
import { record } from "./screens/record.js";
import { rejections } from "./screens/rejections.js";
import { writer } from "./screens/writer.js";
import { setup } from "./setup/screens.js";

export const screens = [
  overview,
  objects,
  object,
  record,
  rejections,
  checks,
  writer,
  ...setup,
];
