/* The health page's style sheet: light or dark as the browser prefers, from a phone's width up. */
#pragma once

#define HEALTH_STYLE_NAME "health.css"

extern const char health_style[];
